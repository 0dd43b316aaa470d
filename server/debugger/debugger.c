// A debugger's life, and what it does between the requests of its clients.
#include "replayer/output/tracker.h"
#include "server/debugger/state.h"

#include <stdlib.h>

struct debugger *debugger_new(struct debugger_options options, struct error *error)
{
    struct cancel *cancel = cancel_open(error);
    if (!cancel)
        return NULL;
    struct debugger *debugger = allocate(sizeof *debugger);
    debugger->options = options;
    debugger->cancel = cancel;
    choices_combine(debugger);
    prefetch_note_move(debugger, &(struct move){.kind = MOVE_TO_START});
    return debugger;
}

struct debugger *debugger_new_beside(const struct debugger *first, struct error *error)
{
    struct debugger_options options = first->options;
    options.is_interactive = false;
    struct debugger *debugger = debugger_new(options, error);
    if (debugger)
        debugger->shared_timeline = timeline_share(first->shared_timeline);
    return debugger;
}

void debugger_stop(struct debugger *debugger)
{
    if (!debugger)
        return;
    prefetch_stop(debugger);
    debugger_forget_check(debugger);
    while (debugger->clients.count)
        debugger_remove_client(debugger, debugger->clients.items->id);
    breakpoints_remove_client(debugger, 0);
    visited_close_all(debugger);
    debugger_close_target(debugger->target);
    timeline_close(debugger->shared_timeline);
    debugger->target = NULL;
    debugger->shared_timeline = NULL;
}

void debugger_free(struct debugger *debugger)
{
    if (!debugger)
        return;
    debugger_stop(debugger);
    tracker_close(debugger->tracker);
    cancel_close(debugger->cancel);
    free(debugger->clients.items);
    free(debugger->conditions.breakpoints.items);
    free(debugger->conditions.watchpoints.items);
    free(debugger->conditions.ignored_ranges.items);
    free(debugger->prefetch.last_skipped.items);
    free(debugger);
}

bool debugger_start(struct debugger *debugger, const char *at, struct error *error)
{
    const struct debugger_options *options = &debugger->options;
    struct target *target = debugger_open_target(debugger, options->process->id, options->thread,
                                                 &debugger->conditions, error);
    if (!target)
        return false;
    if (target->ops->jdwp && !debugger->shared_timeline)
        debugger->shared_timeline = timeline_share(target->timeline);
    debugger->target = target;
    debugger->bookmark = timeline_bookmark(target->timeline);
    if (!at || debugger_go_to_first_stop(debugger, at, error))
        return true;
    debugger_close_target(target);
    debugger->target = NULL;
    return false;
}

bool debugger_is_started(const struct debugger *debugger)
{
    return debugger->target;
}

struct cancel *debugger_cancel(const struct debugger *debugger)
{
    return debugger->cancel;
}

struct target *debugger_target(const struct debugger *debugger)
{
    return debugger->target;
}

const struct stop *debugger_present(const struct debugger *debugger)
{
    return debugger->target->present;
}

struct point debugger_destination(const struct debugger *debugger)
{
    return debugger->destination;
}

const char *debugger_failure(const struct debugger *debugger)
{
    bool is_there = !debugger->has_moved && !debugger_present(debugger)->shortfall;
    return is_there ? debugger->options.failure : NULL;
}

void debugger_catch_up(struct debugger *debugger)
{
    struct target *target = debugger->target;
    target->ops->catch_up(target);
    size_t first = debugger->scripts_announced;
    debugger->scripts_announced = target->scripts.list.count;
    if (first < debugger->scripts_announced) {
        sites_compile_for_new_scripts(debugger, first);
        TELL_CLIENTS(debugger, scripts_added, first);
    }
}

void debugger_settle(struct debugger *debugger, bool is_idle)
{
    if (!debugger->target)
        return;
    debugger_catch_up(debugger);
    if (debugger->target->present->is_stale)
        debugger_move(debugger, &(struct move){.kind = MOVE_NOWHERE}, NULL);

    divergence_tell(debugger);

    // Frontends set their logpoints one by one, and each change would take a search.
    if (!is_idle || !debugger->clients.count)
        return;
    debugger_follow_others(debugger);
    console_update(debugger);
    breakpoints_tell_of_failures(debugger);
    prefetch_start(debugger);
}

bool debugger_is_backward(const struct debugger *debugger)
{
    return debugger->is_backward;
}

void debugger_set_backward(struct debugger *debugger, bool backward)
{
    debugger->is_backward = backward;
    TELL_CLIENTS(debugger, turned);
}
