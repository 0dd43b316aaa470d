// Moves the present. The target plans each move, and this file does what is the same for every
// runtime: trying again, cancelling, stepping in the original source, and telling the clients.
#include "base/log.h"
#include "base/text.h"
#include "replayer/timeline/pool.h"
#include "server/debugger/state.h"

// After this many steps through generated code, the user is better served by seeing it.
enum { MOST_STEPS_PASSED_OVER = 200 };

static bool heeds_breakpoints(const struct move *move)
{
    return move->kind <= MOVE_TO_LOCATION;
}

static bool is_step(const struct move *move)
{
    return move->kind >= MOVE_STEP_INTO && move->kind <= MOVE_STEP_OUT;
}

static struct stop *prepare_once(const struct debugger *debugger, struct target *target,
                                 const struct move *move, struct error *error)
{
    struct stop *stop = target->ops->plan(target, move, error);
    if (!stop || stop->has_run_off || !debugger->options.is_interactive ||
        target->ops->describe(target, stop, error))
        return stop;
    debugger_free_stop(target, stop);
    return NULL;
}

struct stop *debugger_prepare(const struct debugger *debugger, struct target *target,
                              const struct move *move, struct error *error)
{
    struct stop *stop;
    RETRY_IF_KILLED(error, stop = prepare_once(debugger, target, move, error));
    return stop ?: divergence_prepare_nearest(debugger, target, move, error);
}

static void arrive(struct debugger *debugger, struct stop *stop, const struct move *move)
{
    struct target *target = debugger->target;
    struct stop *left = target->present;
    if (move->kind == MOVE_NOWHERE)
        stop->reached = left->reached;
    target->present = stop;
    if (target->ops->arrive)
        target->ops->arrive(target, move);
    divergence_arrive(debugger, stop, left, move);
    debugger_free_stop(target, left);
    if (log_is_on("debugger")) {
        char point[POINT_SIZE];
        point_format(stop->point, point);
        log_line("debugger", "a move of kind %d%s has come to %s", move->kind,
                 move->backward ? ", backwards," : "", point);
    }
    debugger_catch_up(debugger);
}

// Checking

// A target takes a bare event for the last one before it, so it would not refuse one. The end of a
// process that was killed counts as one more event.
static bool check_bare_event(struct reader *reader, struct point point, struct error *error)
{
    uint64_t last;
    return point.part_count || (reader_last_event(reader, &last, error) &&
                                (point.event <= last + 1 || point_fail_missing(point, error)));
}

// A target knows a test's start or end by its attempt alone, and most runs have such an attempt.
// Its event is that of one of its marks, or the next.
static bool check_test_event(struct reader *reader, struct point point, struct error *error)
{
    if (!point_is_test(point))
        return true;
    const mark_list *marks = reader_marks(reader, error);
    if (!marks)
        return false;
    bool has_attempt = false;
    ARRAY_EACH (mark, marks) {
        if (mark->process != point.process || (uint64_t)mark->attempt != point_attempt(point))
            continue;
        if (point.event - mark->event <= 1)
            return true;
        has_attempt = true;
    }
    return !has_attempt || point_fail_missing(point, error);
}

bool debugger_parse_destination(const struct debugger *debugger, const char *at, struct move *move,
                                struct error *error)
{
    *move = (struct move){.kind = text_is(at, "start") ? MOVE_TO_START
                                  : text_is(at, "end") ? MOVE_TO_END
                                                       : MOVE_TO_POINT};
    return move->kind != MOVE_TO_POINT ||
           (point_parse(at, &move->point, error) &&
            check_bare_event(debugger->target->recorded->reader, move->point, error) &&
            check_test_event(debugger->target->recorded->reader, move->point, error));
}

void debugger_forget_check(struct debugger *debugger)
{
    struct checked_move *checked = &debugger->checked;
    debugger_free_stop(checked->target ?: debugger->target, checked->stop);
    visited_keep(debugger, checked->target);
    *checked = (struct checked_move){0};
}

// The only way to know that the run has a point is to go there.
static bool check_point(struct debugger *debugger, const struct move *move, struct error *error)
{
    struct checked_move *checked = &debugger->checked;
    struct target *target = debugger->target;
    prefetch_stop(debugger);
    debugger_forget_check(debugger);
    if (move->point.process != target->process->id || move->point.thread != target->thread) {
        checked->conditions = (struct stop_conditions){
            .ignore_list = debugger->conditions.ignore_list,
            .async_depth = debugger->conditions.async_depth,
        };
        target = debugger_visit_target(debugger, move->point.process, move->point.thread,
                                       &checked->conditions, error);
        checked->target = target;
    }
    if (!target)
        return false;
    debugger_begin_work_on(debugger, target);
    checked->point = move->point;
    checked->goes_to_writer = move->goes_to_writer;
    checked->stop = debugger_prepare(debugger, target, move, error);
    debugger_end_work(debugger);
    if (!checked->stop)
        debugger_forget_check(debugger);
    return checked->stop;
}

static bool check_last_change(struct debugger *debugger, const struct move *move,
                              struct error *error)
{
    struct target *target = debugger->target;
    if (!move->expression || !*move->expression)
        return fail_as(error, ERROR_INVALID, "lastChange needs an expression, as a string");
    debugger_begin_work(debugger);
    bool is_fine = RETRY_IF_KILLED(error, target->ops->check_last_change(target, move, error));
    debugger_end_work(debugger);
    return is_fine;
}

bool debugger_check_move(struct debugger *debugger, const struct move *move, struct error *error)
{
    const struct target *target = debugger->target;
    switch (move->kind) {
    case MOVE_TO_POINT:
        return check_point(debugger, move, error);
    case MOVE_TO_LAST_CHANGE:
        return check_last_change(debugger, move, error);
    case MOVE_TO_LOCATION:
        return scripts_find(&target->scripts, move->location.script) ||
               fail_as(error, ERROR_INVALID, "there is no such script");
    case MOVE_TO_FRAME_START: {
        bool is_other_thread =
            move->frame.thread && move->frame.thread != target->present->top.thread;
        return is_other_thread || move->frame.index < target->present->depth ||
               fail_as(error, ERROR_INVALID, "this pause has no such frame");
    }
    default:
        return true;
    }
}

// Finding where a move ends

static struct stop *take_checked(struct debugger *debugger, const struct move *move,
                                 struct error *error)
{
    struct checked_move *checked = &debugger->checked;
    bool is_checked = checked->stop && point_equals(checked->point, move->point) &&
                      checked->goes_to_writer == move->goes_to_writer;
    if (!is_checked && !check_point(debugger, move, error))
        return NULL;
    struct stop *stop = checked->stop;
    if (checked->target)
        debugger_change_target(debugger, checked->target);
    *checked = (struct checked_move){0};
    return stop;
}

// Takes `stop`, which may be NULL.
static struct stop *keep_within_run(struct debugger *debugger, struct stop *stop,
                                    struct error *error)
{
    if (!stop || !stop->has_run_off)
        return stop;
    struct move move = {.kind = stop->reached == EDGE_END ? MOVE_TO_END : MOVE_TO_START};
    debugger_free_stop(debugger->target, stop);
    return debugger_prepare(debugger, debugger->target, &move, error);
}

// On its way a move may meet scripts that the first pass had not come to. If a client then sets a
// breakpoint in one, the move is planned again. Only the planning can be cancelled.
static struct stop *find_stop(struct debugger *debugger, const struct move *move,
                              bool *was_cancelled, struct error *error)
{
    for (;;) {
        debugger_begin_work_on(debugger, debugger->target);
        if (move->kind == MOVE_CONTINUE)
            hits_count(debugger);
        unsigned edition = debugger->conditions_edition;
        struct stop *stop = prefetch_take(debugger, move)
                                ?: debugger_prepare(debugger, debugger->target, move, error);
        stop = keep_within_run(debugger, stop, error);
        *was_cancelled = debugger_end_work(debugger);
        if (!stop || *was_cancelled || !heeds_breakpoints(move))
            return stop;
        debugger_catch_up(debugger);
        if (edition == debugger->conditions_edition)
            return stop;
        debugger_free_stop(debugger->target, stop);
    }
}

// Nothing can cancel this.
static bool move_regardless(struct debugger *debugger, const struct move *move, struct error *error)
{
    prefetch_stop(debugger);
    struct stop *stop = debugger_prepare(debugger, debugger->target, move, error);
    if (stop)
        arrive(debugger, stop, move);
    return stop;
}

// A move that is cancelled goes as far as its search has come, and still fails.
static bool advance(struct debugger *debugger, const struct move *move, struct error *error)
{
    bool was_cancelled = false;
    struct stop *stop = move->kind == MOVE_TO_POINT
                            ? take_checked(debugger, move, error)
                            : find_stop(debugger, move, &was_cancelled, error);
    bool only_goes_back = !heeds_breakpoints(move) && move->kind != MOVE_TO_END;
    struct move partial = {.kind = MOVE_TO_PROGRESS, .backward = move->backward || only_goes_back};
    if (stop)
        arrive(debugger, stop, move);
    else if (!was_cancelled || move->stays_if_interrupted ||
             !move_regardless(debugger, &partial, error))
        return false;
    return !was_cancelled || fail_as(error, ERROR_INTERRUPTED, "the move was interrupted");
}

// Steps in the original source. One statement there may have become several, and compilers add code
// of their own.

// The same generated spot again is the next round of a loop, which counts as a new place.
static bool looks_the_same(const struct scripts *scripts, const struct stop *a,
                           const struct stop *b)
{
    struct source_spot first = scripts_original(scripts, a->location),
                       second = scripts_original(scripts, b->location);
    return first.source.code == second.source.code && a->depth == b->depth &&
           spot_compare(a->location.spot, b->location.spot) != 0 &&
           first.source.original == second.source.original &&
           spot_compare(first.spot, second.spot) == 0;
}

static bool should_step_on(const struct debugger *debugger, const struct stop *from)
{
    const struct scripts *scripts = &debugger->target->scripts;
    const struct stop *now = debugger->target->present;
    if (!now->is_described || now->undoes_step || now->kind != STOP_PLAIN ||
        now->breakpoints.count || now->reached)
        return false;
    return code_is_made_up(scripts_code(scripts, now->location.script), now->location.spot) ||
           looks_the_same(scripts, from, now) ||
           stop_conditions_ignore(&debugger->conditions, now->location);
}

static bool step_in_source(struct debugger *debugger, struct move move, struct error *error)
{
    const struct stop *present = debugger->target->present;
    ASSERT(present);
    struct stop from = {.location = present->location, .depth = present->depth};
    for (int passed = 0; passed <= MOST_STEPS_PASSED_OVER; passed++) {
        struct point last = debugger->target->present->point;
        if (!advance(debugger, &move, error))
            return false;
        if (point_equals(last, debugger->target->present->point) ||
            !should_step_on(debugger, &from))
            break;
        move.prolongs_step = !move.backward;
        if (move.kind == MOVE_STEP_OUT && !move.backward)
            move.kind = MOVE_STEP_OVER;
    }
    return true;
}

// Moving

static bool go_back_to_location(struct debugger *debugger, const struct move *move,
                                struct error *error)
{
    struct site site = {.script = move->location.script, .spot = move->location.spot};
    uint32_t id = debugger_add_breakpoint(debugger, (struct new_breakpoint){0}, error);
    bool moved = id && debugger_add_site(debugger, id, site, NULL, error) &&
                 advance(debugger, &(struct move){.kind = MOVE_CONTINUE, .backward = true}, error);
    debugger_remove_breakpoint(debugger, id);
    return moved;
}

static bool make_move(struct debugger *debugger, const struct move *move, struct error *error)
{
    if (move->kind == MOVE_NOWHERE) // the request that made it necessary may still be queued
        return move_regardless(debugger, move, error);
    if (is_step(move) && (move->backward || move->steps_in_source))
        return step_in_source(debugger, *move, error);
    if (move->kind == MOVE_TO_LOCATION && move->backward)
        return go_back_to_location(debugger, move, error);
    return advance(debugger, move, error);
}

// Clients take every stop for a fresh one, so a move that has failed stops at the present again.
static void stay(struct debugger *debugger)
{
    struct error error;
    if (!move_regardless(debugger, &(struct move){.kind = MOVE_NOWHERE}, &error))
        debugger_complain(debugger, &error);
    debugger->target->present->is_stale = false;
}

// Not every frontend can show that an edge was reached, and its user will then try to go on.
static void explain_standstill(struct debugger *debugger, enum run_edge edge_left)
{
    const struct stop *now = debugger->target->present;
    if (edge_left && edge_left == now->reached && !now->shortfall)
        debugger_note(debugger, "info",
                      edge_left == EDGE_END ? "(this is the end of the run)"
                                            : "(this is the start of the run)");
}

static void explain_doubt(struct debugger *debugger, const char *doubt)
{
    char *text = format_text("reprise: this stop is a guess, since %s", doubt);
    debugger_note(debugger, "info", text);
    free(text);
}

static bool move_and_tell(struct debugger *debugger, const struct move *move, struct error *error)
{
    struct error own;
    TELL_CLIENTS(debugger, resumed);
    debugger_catch_up(debugger);
    const struct stop *left = debugger->target->present;
    struct point origin = left ? left->point : (struct point){0};
    enum run_edge edge_left = left ? left->reached : EDGE_NONE;
    bool moved = make_move(debugger, move, error ?: &own);
    if (!moved && !error && own.code != ERROR_INTERRUPTED)
        debugger_complain(debugger, &own);
    prefetch_stop(debugger);
    const struct stop *now = debugger->target->present;
    if (!moved && debugger->clients.count && point_equals(origin, now->point))
        stay(debugger);
    if (move->kind != MOVE_NOWHERE) {
        debugger->has_moved = true;
        bool is_at_point = moved && move->kind == MOVE_TO_POINT && !now->shortfall;
        debugger->destination = is_at_point ? move->point : (struct point){0};
        prefetch_note_move(debugger, move);
    }
    console_update(debugger);
    if (moved && heeds_breakpoints(move))
        explain_standstill(debugger, edge_left);
    if (moved && debugger->target->present->doubt)
        explain_doubt(debugger, debugger->target->present->doubt);
    TELL_CLIENTS(debugger, stopped);
    return moved;
}

// The owner of a borrowed timeline would follow its present.
static void publish_present(struct debugger *debugger)
{
    const struct target *target = debugger->target;
    const struct timeline_pool *pool = debugger->options.timelines;
    if (!pool || !timeline_pool_has_borrowed(pool, target->timeline))
        timeline_set_present(target->timeline, &debugger->bookmark, target->present->point);
}

bool debugger_move(struct debugger *debugger, const struct move *move, struct error *error)
{
    bool moved = move_and_tell(debugger, move, error);
    const struct stop *now = debugger->target->present;
    bool has_stayed = move->kind == MOVE_NOWHERE || (!moved && move->stays_if_interrupted);
    if (now && !now->is_transient && !has_stayed)
        publish_present(debugger);
    return moved;
}

// It is no move to the clients. They cannot cancel it, since there is no present to stay at.
bool debugger_go_to_first_stop(struct debugger *debugger, const char *at, struct error *error)
{
    const struct target *target = debugger->target;
    struct move move;
    if (!debugger_parse_destination(debugger, at, &move, error) ||
        (move.kind == MOVE_TO_POINT &&
         !point_check_owner(move.point, target->process->id, target->thread, error)) ||
        !move_regardless(debugger, &move, error))
        return false;
    publish_present(debugger);
    return true;
}

bool debugger_follow_others(struct debugger *debugger)
{
    struct move move = {.kind = MOVE_TO_POINT};
    return timeline_was_moved(debugger->target->timeline, &debugger->bookmark, &move.point) &&
           move_and_tell(debugger, &move, NULL);
}
