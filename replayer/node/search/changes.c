// Finds where a value changes. A variable in a frame is followed with its call (calls.c), and
// anything else is watched on the heap (heap_watch.c).
#include "replayer/node/search/state.h"

#include <stdlib.h>
#include <string.h>

// A watchpoint names the query's local if that has an offset, and otherwise the target on the heap.
struct watched_value {
    const struct cursor_watchpoint *watchpoint;
    struct call_query query;
    struct watch_target target;
};

static bool classify(struct cursor *cursor, struct watched_value *value, struct error *error)
{
    const struct cursor_watchpoint *watchpoint = value->watchpoint;
    struct call_query *query = &value->query;
    struct answer local = {
        .type = RESPONSE_LOCAL, .data = &query->local, .size = sizeof query->local};
    struct message request = {.type = REQUEST_FIND_LOCAL,
                              .size = (uint32_t)strlen(watchpoint->expression)};
    if (!origins_go_to_frame(cursor, watchpoint->anchor, watchpoint->frame, &query->anchor, error))
        return false;
    struct replica *copy = positions_visit(cursor, query->anchor.moment, error);
    bool fine = copy && replica_ask(copy, request, watchpoint->expression, &local, error);
    replica_free(copy);
    if (!fine || query->local.offset)
        return fine;
    copy = positions_visit(cursor, watchpoint->anchor.moment, error);
    fine = copy && heap_watch_resolve(copy, watchpoint, &value->target, error);
    replica_free(copy);
    return fine;
}

bool cursor_can_follow(struct cursor *cursor, const struct cursor_watchpoint *watchpoint,
                       struct error *error)
{
    return classify(cursor, &(struct watched_value){.watchpoint = watchpoint}, error);
}

bool cursor_list_changes(struct cursor *cursor, const struct cursor_watchpoint *watchpoint,
                         struct observer observer, struct error *error)
{
    struct watched_value value = {.watchpoint = watchpoint};
    if (!classify(cursor, &value, error))
        return false;
    return value.query.local.offset
               ? listings_follow_local(cursor, &value.query, observer, error)
               : heap_watch_list(cursor, watchpoint, value.target, observer, error);
}

static bool follow_local(struct cursor *cursor, struct call_query query,
                         struct change_search search, struct call_history *history,
                         struct error *error)
{
    frame_list frames = {0};
    bool fine = positions_read_frames(cursor, &query.anchor, &frames, NULL, error);
    if (fine) {
        query.function = frames.items->function;
        query.elusive = frames.items->elusive;
    }
    free(frames.items);
    query.looks_ahead = search.wants_first;
    query.pivot = search.wants_first ? search.after.block : search.up_to.block;
    return fine &&
           calls_follow(cursor, query, history,
                        search.wants_first ? &history->earliest : &history->last_before_pivot,
                        error);
}

static bool search_frame(struct cursor *cursor, struct call_query query,
                         struct change_search search, struct position *change, struct error *error)
{
    struct call_history history = {0};
    if (!follow_local(cursor, query, search, &history, error))
        return false;
    struct position hits[1 + MOST_CHANGES_AT_PIVOT + 1] = {history.last_before_pivot};
    memcpy(hits + 1, history.at_pivot, sizeof history.at_pivot);
    hits[COUNT_OF(hits) - 1] = history.first_after_pivot;
    for (size_t i = 0; i < COUNT_OF(hits); i++) {
        struct position hit = hits[search.wants_first ? i : COUNT_OF(hits) - 1 - i];
        if (hit.moment.block < search.after.block || hit.moment.block > search.up_to.block)
            continue;
        if (!cursor_locate(cursor, hit, change, error))
            return false;
        if (is_before(search.after, change->moment) && !is_before(search.up_to, change->moment))
            return true;
    }
    *change = (struct position){0};
    return true;
}

// It leaves `*change` in block 0 if there is none.
static bool find_change(struct cursor *cursor, const struct watched_value *value,
                        struct change_search search, struct position *change, struct error *error)
{
    struct moment moment;
    *change = (struct position){0};
    if (value->query.local.offset)
        return search_frame(cursor, value->query, search, change, error);
    return heap_watch_search(cursor, value->watchpoint, value->target, search, &moment, error) &&
           (!moment.block || positions_first_from(cursor, moment, change, error));
}

static bool go_to_write(struct cursor *cursor, struct position *change, struct error *error)
{
    return origins_step_back_over(cursor, *change, true, change, &(bool){false}, error);
}

// A parameter that never changed got its value from the call.
bool changes_find_last(struct cursor *cursor, const struct cursor_move *move,
                       struct position *target, struct error *error)
{
    struct cursor_watchpoint watchpoint = {
        .anchor = cursor->present.position, .frame = move->frame, .expression = move->expression};
    struct watched_value value = {.watchpoint = &watchpoint};
    if (!classify(cursor, &value, error))
        return false;
    bool is_local = value.query.local.offset;
    struct change_search search = {.after = cursor->start.moment,
                                   .up_to =
                                       (is_local ? value.query.anchor : watchpoint.anchor).moment};
    if (!find_change(cursor, &value, search, target, error))
        return false;
    if (target->moment.block)
        return go_to_write(cursor, target, error);
    return is_local
               ? origins_step_back_out(cursor, value.query.anchor, target, error)
               : fail(error, "%.200s has not changed since the program started", move->expression);
}

bool changes_stop_at_watchpoints(struct cursor *cursor, const struct cursor_move *move,
                                 struct cursor_stop *stop, struct error *error)
{
    bool forward = move->kind == FORWARD_TO_PAUSE;
    struct moment now = cursor->present.position.moment;
    if (!forward && move->kind != BACK_TO_PAUSE)
        return true;
    for (size_t i = 0; i < move->watchpoint_count; i++) {
        struct moment end = stop->position.moment;
        struct change_search search = {
            .after = forward ? now : end, .up_to = forward ? end : now, .wants_first = forward};
        struct watched_value value = {.watchpoint = &move->watchpoints[i]};
        struct position change;
        if (!classify(cursor, &value, error) ||
            !find_change(cursor, &value, search, &change, error) ||
            (change.moment.block && !forward && !go_to_write(cursor, &change, error)))
            return false;
        if (change.moment.block && (forward || !is_before(change.moment, end))) {
            stop->position = change;
            stop->watchpoint = i + 1;
        }
    }
    return true;
}
