// Keeps the targets that the present has left, so that going back to one needs no new first pass.
// They may take half of the memory, which leaves the next target room for its own checkpoints.
#include "base/log.h"
#include "server/debugger/state.h"

enum { MOST_VISITED = 32 };

static const double visited_share = 0.5;

// A JDWP client may be using the timeline.
static void set_aside(const struct debugger *debugger, const struct target *target, bool is_aside)
{
    if (target->timeline != debugger->shared_timeline)
        timeline_set_aside(target->timeline, is_aside);
}

static void close_oldest(struct debugger *debugger)
{
    struct target *oldest = *debugger->visited.items;
    LOG("debugger", "closed process %d, thread %d", oldest->process->id, oldest->thread);
    ARRAY_REMOVE(&debugger->visited, debugger->visited.items);
    debugger_close_target(oldest);
}

void visited_keep(struct debugger *debugger, struct target *target)
{
    if (!target)
        return;
    if (!debugger->options.is_interactive || !debugger->options.memory ||
        target == debugger->too_large) {
        debugger->too_large = NULL;
        debugger_close_target(target);
        return;
    }
    debugger_free_stop(target, target->present);
    target->present = NULL;
    set_aside(debugger, target, true);
    ARRAY_PUSH(&debugger->visited, target);
    if (debugger->visited.count > MOST_VISITED)
        close_oldest(debugger);
}

struct target *visited_take(struct debugger *debugger, int process, int thread)
{
    ARRAY_EACH (slot, &debugger->visited) {
        struct target *target = *slot;
        if (target->process->id != process || target->thread != thread)
            continue;
        LOG("debugger", "process %d, thread %d, is still open", process, thread);
        ARRAY_REMOVE(&debugger->visited, slot);
        set_aside(debugger, target, false);
        return target;
    }
    return NULL;
}

// Fewer checkpoints only make far moves slower, so those go before any target does.
void visited_make_room(struct debugger *debugger)
{
    struct timeline *current = debugger->target->timeline;
    if (!debugger->options.is_interactive || !debugger->options.memory)
        return;
    double load = timeline_load(current);
    LOG("debugger", "the open targets take %.0f%% of what they may", load * 100);
    if (load > visited_share) {
        double share = visited_share / load / 2; // Checkpoints are not all that takes memory.
        timeline_shrink(current, share);
        ARRAY_EACH (target, &debugger->visited)
            timeline_shrink((*target)->timeline, share);
        load = timeline_load(current);
    }
    for (; load > visited_share && debugger->visited.count; load = timeline_load(current))
        close_oldest(debugger);
    debugger->too_large = load > visited_share ? debugger->target : NULL;
}

void visited_close_all(struct debugger *debugger)
{
    while (debugger->visited.count)
        close_oldest(debugger);
    ARRAY_FREE(&debugger->visited);
}
