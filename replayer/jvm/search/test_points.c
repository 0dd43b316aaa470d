#include "replayer/jvm/search/test_points.h"

#include "replayer/jvm/search/moves.h"
#include "replayer/jvm/sources.h"

#include <stdlib.h>

// An attempt has what ran after the event of its start, up to and with event `last`.
struct attempt_search {
    struct history *history;
    const struct recorded_sources *recorded;
    const struct mark *start;
    uint64_t last;
    bool has_overlap; // another attempt at the same method overlaps it

    // A hit must match these, unless they are 0.
    int thread, depth;
    int64_t tid;
    bool needs_source;
};

static bool starts_attempt(const struct mark *mark)
{
    return mark->kind == MARK_START || mark->kind == MARK_RETRY;
}

// Gives END_OF_TIME if the attempt never ended. A thread's marks are in order.
static uint64_t last_event_of(const mark_list *marks, const struct mark *start)
{
    for (const struct mark *mark = start + 1; mark < marks->items + marks->count; mark++)
        if (mark->process == start->process && mark->attempt == start->attempt &&
            mark->kind != MARK_ERROR && mark->kind != MARK_RESUME)
            return mark->event;
    return END_OF_TIME;
}

static bool has_overlap(const mark_list *marks, const struct mark *start, uint64_t last)
{
    ARRAY_EACH (other, marks)
        if (starts_attempt(other) && other->process == start->process &&
            other->thread != start->thread && other->line == start->line && other->event < last &&
            !strcmp(other->file, start->file) && last_event_of(marks, other) > start->event)
            return true;
    return false;
}

static bool read_attempt(struct attempt_search *attempt, struct point point, struct error *error)
{
    const mark_list *marks = reader_marks(attempt->recorded->reader, error);
    if (!marks)
        return false;
    ARRAY_EACH (mark, marks)
        if (starts_attempt(mark) && mark->process == point.process &&
            (uint64_t)mark->attempt == point_attempt(point))
            attempt->start = mark;
    if (!attempt->start) {
        point_fail_missing(point, error);
        return false;
    }
    attempt->last = last_event_of(marks, attempt->start);
    attempt->has_overlap = has_overlap(marks, attempt->start, attempt->last);
    if (attempt->last != END_OF_TIME)
        return true;
    struct replica *end =
        history_visit(attempt->history, (struct jvm_point){.event = END_OF_TIME}, error);
    if (!end)
        return false;
    attempt->last = replica_status(end).event;
    replica_free(end);
    return true;
}

static bool is_wanted(void *context, const struct candidate_stop *candidate)
{
    const struct attempt_search *attempt = context;
    const struct jvm_hit *hit = &candidate->hit;
    return hit->point.event > attempt->start->event && hit->line > 0 &&
           (!attempt->thread || hit->thread == attempt->thread) &&
           (!attempt->tid || hit->tid == attempt->tid) &&
           (!attempt->depth || hit->depth == attempt->depth) &&
           (!attempt->needs_source || jvm_sources_find(attempt->recorded, candidate->source));
}

// Finds the attempt's first or last hit of those keys. Its event is 0 if there is none.
static bool find_hit(struct attempt_search attempt, key_list keys, bool is_last,
                     struct jvm_hit *found, struct error *error)
{
    struct jvm_search search = {.from.event = (is_last ? attempt.last : attempt.start->event) + 1,
                                .backwards = is_last,
                                .earliest = attempt.start->event + 1,
                                .latest = attempt.last,
                                .keys = keys,
                                .stops = is_wanted,
                                .context = &attempt};
    return jvm_search_keys(attempt.history, search, found, error);
}

static void take_method(void *context, struct message response, const void *data)
{
    (void)data;
    key_list *methods = context;
    if (response.type == JVM_RESPONSE_BOUND)
        ARRAY_PUSH(methods, response.key);
}

// A mark has a line of the test's method. Its lambdas may share that line, but they run later.
static bool find_method_start(struct attempt_search attempt, struct jvm_hit *found,
                              struct error *error)
{
    const struct mark *start = attempt.start;
    struct probe probe = {.file = start->file, .line = start->line};
    key_list methods = {0};
    bool fine =
        jvm_run_with_probes(attempt.history, &(probe_list){.items = &probe, .count = 1},
                            start->event, (struct jvm_point){.event = start->event + 1},
                            (struct observer){.handle = take_method, .context = &methods}, error);
    attempt.thread = start->thread;
    fine = fine && find_hit(attempt, methods, false, found, error);

    // To enforce a time limit, a runner leaves the method to another thread. If another attempt
    // overlaps this one, it is not known whose thread that is.
    attempt.thread = 0;
    if (fine && !found->point.event && !attempt.has_overlap)
        fine = find_hit(attempt, methods, false, found, error);
    free(methods.items);
    return fine;
}

static bool find_edge(struct attempt_search attempt, bool is_end, struct jvm_hit *found,
                      struct error *error)
{
    if (attempt.start->line && !find_method_start(attempt, found, error))
        return false;
    if (found->point.event && !is_end)
        return true;
    uint64_t key;
    if (found->point.event) {
        key = key_beside(found->point.key, KEY_LINES, 0);
        attempt.tid = found->tid;
        attempt.depth = found->depth;
    } else {
        // A dynamic test has no method of its own, and a fixture may keep a method from running.
        key = make_key(is_end ? KEY_EXIT : KEY_ENTRY, 0, 0, 0);
        attempt.thread = attempt.start->thread;
        attempt.needs_source = true;
    }
    return find_hit(attempt, (key_list){.items = &key, .count = 1}, is_end, found, error);
}

static bool is_in_frame(void *context, const struct candidate_stop *candidate)
{
    const struct point *call = context;
    return (uint64_t)candidate->hit.depth == call->parts[1] &&
           (uint64_t)candidate->hit.tid == call->parts[2];
}

static bool find_call_under_way(struct history *history, struct point call, struct jvm_point *point,
                                struct error *error)
{
    if (kind_of_key(call.parts[0]) != KEY_BYTECODE)
        return point_fail_missing(call, error);
    struct jvm_search search = {.from.event = call.event + 1,
                                .backwards = true,
                                .keys = {.items = call.parts, .count = 1},
                                .stops = is_in_frame,
                                .context = &call};
    struct jvm_hit found = {0};
    if (!jvm_search_keys(history, search, &found, error))
        return false;
    *point = found.point;
    return found.point.event || point_fail_missing(call, error);
}

bool jvm_resolve_point(struct history *history, const struct recorded_sources *recorded,
                       struct point wanted, struct jvm_point *point, struct error *error)
{
    if (!history_check_point(history, wanted, error))
        return false;
    *point = point_to_jvm(wanted);
    if (is_call_under_way(wanted))
        return find_call_under_way(history, wanted, point, error);
    if (!point_is_test(wanted))
        return true;
    struct attempt_search attempt = {.history = history, .recorded = recorded};
    struct jvm_hit found = {0};
    if (!read_attempt(&attempt, wanted, error) ||
        !find_edge(attempt, point_is_test_end(wanted), &found, error))
        return false;
    if (found.point.event)
        *point = found.point;
    return true;
}
