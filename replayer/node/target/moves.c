// Turns the debugger's moves into the cursor's, which searches Node's clock.
#include "replayer/node/target/target.h"

#include <stdlib.h>

static enum cursor_move_kind backward_step(enum move_kind kind)
{
    return kind == MOVE_STEP_INTO ? BACK_INTO : kind == MOVE_STEP_OVER ? BACK_OVER : BACK_OUT;
}

static json_t *skip_list(const struct move *move)
{
    json_t *list = move->skipped_count ? json_array() : NULL;
    for (size_t i = 0; i < move->skipped_count; i++) {
        const struct script_range *range = &move->skipped[i];
        json_array_append_new(
            list,
            json_pack("{so s{si si} s{si si}}", "scriptId", json_sprintf("%d", range->script),
                      "start", "lineNumber", range->from.line, "columnNumber", range->from.column,
                      "end", "lineNumber", range->until.line, "columnNumber", range->until.column));
    }
    return list;
}

// V8 itself makes a forward step, so that it ends where a live one would.
static char *step_request(const struct move *move)
{
    switch (move->kind) {
    case MOVE_STEP_INTO:
        return inspector_request_text("Debugger.stepInto", json_pack("{sb so*}", "breakOnAsyncCall",
                                                                     move->enters_next_task,
                                                                     "skipList", skip_list(move)));
    case MOVE_STEP_OVER:
        return inspector_request_text("Debugger.stepOver",
                                      json_pack("{so*}", "skipList", skip_list(move)));
    case MOVE_STEP_OUT:
        return inspector_request_text("Debugger.stepOut", NULL);
    default:
        return inspector_request_text(
            "Debugger.continueToLocation",
            json_pack("{so ss}", "location", inspector_location_json(move->location),
                      "targetCallFrames", move->keeps_to_frame ? "current" : "any"));
    }
}

static bool launch_step(void *request, struct replica *replica, enum purpose purpose,
                        struct error *error)
{
    (void)purpose;
    char *answer;
    if (!inspector_ask(replica, request, &answer, (struct observer){0}, error))
        return false;
    bool is_launched = !inspector_is_refusal(answer) ||
                       fail(error, "V8 refused the step: %s", answer ?: "no answer");
    free(answer);
    return is_launched;
}

static bool plan_forward_step(struct cursor *cursor, const struct move *move,
                              struct cursor_stop *place, struct error *error)
{
    char *request = step_request(move);
    struct cursor_move step = {
        .kind = FORWARD_STEP, .launch = launch_step, .launch_context = request};
    bool is_planned = cursor_plan(cursor, &step, place, error);
    free(request);
    return is_planned;
}

// Brings `*end` as near to `from` as the breakpoint's next counted hit on the way there.
static bool shorten_to_hit(struct cursor *cursor, const struct breakpoint *breakpoint,
                           struct moment from, struct position *end, uint32_t *id,
                           struct error *error)
{
    bool is_forward = is_before(from, end->moment);
    struct moment first = is_forward ? from : end->moment, last = is_forward ? end->moment : from;
    const console_entry_list *hits = &breakpoint->hits;
    for (size_t i = 0; i < hits->count; i++) {
        const struct console_entry *hit = hits->items[is_forward ? i : hits->count - 1 - i];
        struct position position;
        if (hit->tick < first.block || hit->tick > last.block)
            continue;
        if (!cursor_locate(cursor, node_entry_header(hit)->hit, &position, error))
            return false;
        if (is_before(position.moment, first) || is_before(last, position.moment) ||
            same_moment(position.moment, from))
            continue;
        *end = position;
        *id = breakpoint->id;
        break;
    }
    return true;
}

// V8 is not told of a breakpoint with a hit rule, so a move may have passed one of its hits.
static bool stop_at_counted_hits(struct node_target *node, struct node_stop *stop,
                                 struct error *error)
{
    const struct stop_conditions *conditions = node->base.conditions;
    struct moment from = stop->place.origin;
    struct position end = stop->place.position;
    uint32_t id = 0;
    if (conditions->breakpoints_are_off || conditions->skips_all)
        return true;
    ARRAY_EACH (breakpoint, &conditions->breakpoints)
        if (!shorten_to_hit(node->cursor, *breakpoint, from, &end, &id, error))
            return false;
    if (!id)
        return true;
    ARRAY_PUSH(&stop->base.breakpoints, id);
    if (same_moment(end.moment, stop->place.position.moment))
        return true;
    replica_free(stop->place.replica);
    struct cursor_move to_hit = {.kind = TO_POSITION, .position = end};
    return cursor_plan(node->cursor, &to_hit, &stop->place, error);
}

static bool plan_to_pause(struct node_target *node, struct cursor_move move, struct node_stop *stop,
                          struct error *error)
{
    const struct stop_conditions *conditions = node->base.conditions;
    ARRAY(struct cursor_watchpoint) watchpoints = {0};
    ARRAY_EACH (watchpoint, &conditions->watchpoints)
        ARRAY_PUSH(&watchpoints, watchpoint->watch->watchpoint);
    move.watchpoints = watchpoints.items;
    move.watchpoint_count = watchpoints.count;
    bool is_planned = cursor_plan(node->cursor, &move, &stop->place, error) &&
                      stop_at_counted_hits(node, stop, error);
    free(watchpoints.items);
    if (is_planned && stop->place.watchpoint)
        stop->base.watchpoint = conditions->watchpoints.items[stop->place.watchpoint - 1].id;
    return is_planned;
}

// Libraries run before the user's first statement and after the last. So from the start or the end
// the search takes in the whole process, and no hit is out of reach.
static bool plan_continue(struct node_target *node, bool backward, struct node_stop *stop,
                          struct error *error)
{
    struct cursor_move move = {.kind = backward ? BACK_TO_PAUSE : FORWARD_TO_PAUSE,
                               .from_edge = node->base.present->reached ==
                                            (backward ? EDGE_END : EDGE_START)};
    if (!plan_to_pause(node, move, stop, error))
        return false;
    struct moment now = cursor_present(node->cursor)->position.moment;
    if (backward || !move.from_edge || !same_moment(stop->place.position.moment, now))
        return true;

    // As in live Node, a breakpoint on the first statement does not pause there a second time.
    replica_free(stop->place.replica);
    stop->base.breakpoints.count = 0;
    move.from_edge = false;
    return plan_to_pause(node, move, stop, error);
}

// A bundle holds libraries too, and a compiler adds statements of its own.
static bool is_written_by_user(void *context, struct cursor_location at)
{
    struct target *target = context;
    if (!scripts_find(&target->scripts, at.script))
        target->ops->catch_up(target);
    struct code *code = scripts_code(&target->scripts, at.script);
    struct spot spot = {.line = at.line, .column = at.column};
    return code && !code_is_made_up(code, spot) &&
           !source_is_library(code_original(code, spot).source);
}

static bool plan_edge(struct node_target *node, enum run_edge edge, struct node_stop *stop,
                      struct error *error)
{
    struct cursor_filter filter = {.accepts = is_written_by_user, .context = &node->base};
    struct cursor_move move = {.kind = TO_POSITION};
    stop->base.reached = edge;
    return cursor_find_edge(node->cursor, edge == EDGE_END, filter, &move.position, error) &&
           cursor_plan(node->cursor, &move, &stop->place, error);
}

static bool plan_place(struct node_target *node, const struct move *move, struct node_stop *stop,
                       struct error *error)
{
    static const enum cursor_move_kind searches[] = {
        [MOVE_TO_FRAME_START] = BACK_TO_ENTRY,
        [MOVE_TO_START] = TO_START,
        [MOVE_TO_END] = TO_END,
        [MOVE_TO_POINT] = TO_POSITION,
        [MOVE_TO_PROGRESS] = TO_PROGRESS,
        [MOVE_NOWHERE] = TO_POSITION,
    };
    struct cursor *cursor = node->cursor;
    bool is_step = move->kind <= MOVE_TO_LOCATION;
    if (move->kind == MOVE_CONTINUE)
        return plan_continue(node, move->backward, stop, error);
    if ((move->kind == MOVE_TO_START || move->kind == MOVE_TO_END) && !move->leaves_own_code)
        return plan_edge(node, move->kind == MOVE_TO_END ? EDGE_END : EDGE_START, stop, error);
    if (move->kind == MOVE_TO_CALLER)
        return runtime_lacks(node->base.runtime, "popping frames", error);
    if (move->kind == MOVE_TO_LAST_CHANGE)
        return node_plan_last_change(node, move, &stop->place, error);
    if (is_step && !move->backward)
        return plan_forward_step(cursor, move, &stop->place, error);
    struct cursor_move search = {.kind = is_step ? backward_step(move->kind) : searches[move->kind],
                                 .frame = move->frame.index,
                                 .position = cursor_present(cursor)->position};
    if (move->kind == MOVE_TO_POINT &&
        !(move->goes_to_writer ? cursor_find_writer(cursor, move->point, &search.position, error)
                               : cursor_find_point(cursor, move->point, &search.position, error)))
        return false;
    stop->base.is_users_write = move->goes_to_writer && search.position.owner == OWNER_USER;
    return cursor_plan(cursor, &search, &stop->place, error);
}

static bool runs_off(const struct node_stop *stop, bool backward)
{
    return (backward ? stop->place.is_first : stop->place.is_last) && !stop->base.watchpoint &&
           !stop->base.breakpoints.count && !stop->place.undoes_step;
}

struct stop *node_plan(struct target *target, const struct move *move, struct error *error)
{
    struct node_target *node = node_target(target);
    struct node_stop *stop = allocate(sizeof *stop);
    bool can_run_off = move->kind <= MOVE_TO_LOCATION;
    enum run_edge ahead = move->backward ? EDGE_START : EDGE_END;
    bool is_there = can_run_off && target->present->reached == ahead;
    if (!is_there && !plan_place(node, move, stop, error)) {
        free(stop->base.breakpoints.items);
        node_free_stop(&stop->base);
        return NULL;
    }
    if (is_there || (can_run_off && runs_off(stop, move->backward))) {
        stop->base.reached = ahead;
        stop->base.has_run_off = true;
        return &stop->base;
    }
    const struct position *position = &stop->place.position;
    stop->base.point = cursor_point(node->cursor, &stop->place);
    stop->base.tick = position->moment.block;
    stop->base.console_entries = replica_status(stop->place.replica).console_entries;
    stop->base.undoes_step = stop->place.undoes_step;
    stop->base.kind = position->kind == POSITION_THROW      ? STOP_AT_THROW
                      : position->kind == POSITION_DEBUGGER ? STOP_AT_DEBUGGER_STATEMENT
                                                            : STOP_PLAIN;
    stop->base.top.thread = 1;
    stop->base.depth = position->depth;
    return &stop->base;
}

// The cursor remembers each forward step, so that the matching step back undoes it exactly.
void node_arrive(struct target *target, const struct move *move)
{
    struct node_target *node = node_target(target);
    struct cursor_stop *place = &node_present(node)->place;
    bool has_inverse = move->kind == MOVE_STEP_INTO || move->kind == MOVE_STEP_OVER;
    if (has_inverse && !move->backward && !move->prolongs_step)
        place->inverse = backward_step(move->kind);
    place->prolongs_step = move->prolongs_step;
    cursor_arrive(node->cursor, *place);
    place->replica = NULL;
}
