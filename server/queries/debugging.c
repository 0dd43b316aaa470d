#include "server/queries/debugging.h"

#include "base/text.h"
#include "replayer/timeline/timeline.h"
#include "server/queries/cache.h"

struct debugger *query_debugger_open(const struct query_scope *scope, const struct process *process,
                                     int thread, struct error *error)
{
    struct debugger_options options = {.recorded = &scope->recorded,
                                       .process = process,
                                       .thread = thread,
                                       .memory = scope->memory};
    if (scope->cache) {
        options.recorded = &scope->cache->recorded;
        options.timelines = scope->cache->timelines;
    }
    struct debugger *debugger = debugger_new(options, error);
    if (debugger && debugger_start(debugger, NULL, error))
        return debugger;
    debugger_free(debugger);
    return NULL;
}

void query_debugger_note_early_end(const struct query_scope *scope, const struct debugger *debugger)
{
    const struct error *cause = timeline_first_pass(debugger_target(debugger)->timeline).error;
    if (cause)
        query_scope_note(scope, "%s\nthe end is taken to be just before that", cause->text);
}

static bool move_and_note(const struct query_scope *scope, struct debugger *debugger,
                          const struct move *move, bool is_to_end, struct error *error)
{
    if (!debugger_move(debugger, move, error))
        return false;
    if (is_to_end)
        query_debugger_note_early_end(scope, debugger);
    const char *shortfall = debugger_present(debugger)->shortfall;
    if (shortfall)
        query_scope_note(scope, "%s", shortfall);
    return true;
}

bool query_debugger_renew(const struct query_scope *scope, struct debugger *debugger,
                          const char *at, struct error *error)
{
    struct move move = {.kind = MOVE_NOWHERE};
    return move_and_note(scope, debugger, &move, text_is(at, "end"), error);
}

bool query_debugger_go_to(const struct query_scope *scope, struct debugger *debugger,
                          const char *at, struct error *error)
{
    const struct target *target = debugger_target(debugger);
    struct move move;
    if (!debugger_parse_destination(debugger, at, &move, error))
        return false;
    if (move.kind == MOVE_TO_POINT &&
        !point_check_owner(move.point, target->process->id, target->thread, error))
        return false;
    move.leaves_own_code = true;
    return move_and_note(scope, debugger, &move, move.kind == MOVE_TO_END, error);
}

// A target's context is its debugger.

static struct target *open_target(const struct query_scope *scope, const struct process *process,
                                  int thread, struct error *error)
{
    struct debugger *debugger = query_debugger_open(scope, process, thread, error);
    return debugger ? debugger_target(debugger) : NULL;
}

static void close_target(struct target *target)
{
    if (target)
        debugger_free(target->context);
}

static bool go_to(const struct query_scope *scope, struct target *target, const char *at,
                  struct error *error)
{
    return query_debugger_go_to(scope, target->context, at, error);
}

static void catch_up(struct target *target)
{
    debugger_catch_up(target->context);
}

static bool find_breakable(struct target *target, struct source source, struct spot wanted,
                           struct spot *generated, struct spot *original, struct error *error)
{
    struct breakable found;
    if (!debugger_find_breakable(target->context, source, wanted, &found, error))
        return false;
    *generated = found.generated;
    *original = found.original;
    return true;
}

const struct debugger_calls query_debugger_calls = {
    .open = open_target,
    .close = close_target,
    .go_to = go_to,
    .catch_up = catch_up,
    .find_breakable = find_breakable,
};
