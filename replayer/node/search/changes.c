// Finds where a value changes. A variable in a frame is followed with its call, and anything else
// by twins.
#include "replayer/node/search/scouts.h"

#include <stdlib.h>
#include <string.h>

// What a watchpoint turns out to be: a local if that has an offset, and else a subject.
struct quarry {
    const struct cursor_watchpoint *watchpoint;
    struct pursuit pursuit;
    struct subject subject;
};

static bool classify(struct cursor *cursor, struct quarry *quarry, struct error *error)
{
    const struct cursor_watchpoint *watchpoint = quarry->watchpoint;
    struct pursuit *pursuit = &quarry->pursuit;
    struct answer local = {RESPONSE_LOCAL, &pursuit->local, sizeof pursuit->local};
    struct message request = {REQUEST_FIND_LOCAL, (uint32_t)strlen(watchpoint->expression)};
    if (!go_down_stack(cursor, watchpoint->anchor, watchpoint->frame, &pursuit->anchor, error))
        return false;
    struct replica *scout = visit(cursor, pursuit->anchor.moment, error);
    bool fine = scout && replica_ask(scout, request, watchpoint->expression, &local, error);
    replica_free(scout);
    if (!fine || pursuit->local.offset)
        return fine;
    fine = (scout = visit(cursor, watchpoint->anchor.moment, error)) &&
           aim(scout, watchpoint, &quarry->subject, error);
    replica_free(scout);
    return fine;
}

bool cursor_can_follow(struct cursor *cursor, const struct cursor_watchpoint *watchpoint,
                       struct error *error)
{
    return classify(cursor, &(struct quarry){watchpoint}, error);
}

static bool follow_local(struct cursor *cursor, struct pursuit pursuit, struct change_search search,
                         struct biography *biography, struct error *error)
{
    frame_list frames = {0};
    bool fine = frames_at(cursor, &pursuit.anchor, &frames, NULL, error);
    if (fine) {
        pursuit.function = frames.items->function;
        pursuit.elusive = frames.items->elusive;
    }
    free(frames.items);
    pursuit.looks_ahead = search.wants_first;
    pursuit.pivot = search.wants_first ? search.after.block : search.up_to.block;
    return fine &&
           follow_call(cursor, pursuit, biography,
                       search.wants_first ? &biography->earliest : &biography->last_before_pivot,
                       error);
}

static bool search_frame(struct cursor *cursor, struct pursuit pursuit, struct change_search search,
                         struct position *change, struct error *error)
{
    struct biography biography = {0};
    if (!follow_local(cursor, pursuit, search, &biography, error))
        return false;
    struct position sightings[1 + MOST_CHANGES_AT_PIVOT + 1] = {biography.last_before_pivot};
    memcpy(sightings + 1, biography.at_pivot, sizeof biography.at_pivot);
    sightings[COUNT_OF(sightings) - 1] = biography.first_after_pivot;
    for (size_t i = 0; i < COUNT_OF(sightings); i++) {
        struct position sighting = sightings[search.wants_first ? i : COUNT_OF(sightings) - 1 - i];
        if (sighting.moment.block < search.after.block ||
            sighting.moment.block > search.up_to.block)
            continue;
        if (!locate(cursor, sighting, (struct moment){0}, change, error))
            return false;
        if (is_before(search.after, change->moment) && !is_before(search.up_to, change->moment))
            return true;
    }
    *change = (struct position){0};
    return true;
}

// `*change` is in block 0 if there is none.
static bool find_change(struct cursor *cursor, const struct quarry *quarry,
                        struct change_search search, struct position *change, struct error *error)
{
    struct moment moment;
    *change = (struct position){0};
    if (quarry->pursuit.local.offset)
        return search_frame(cursor, quarry->pursuit, search, change, error);
    return search_heap(cursor, quarry->watchpoint, quarry->subject, search, &moment, error) &&
           (!moment.block || position_from(cursor, moment, change, error));
}

static bool go_to_write(struct cursor *cursor, struct position *change, struct error *error)
{
    return step_back_over(cursor, *change, true, change, &(bool){false}, error);
}

// A parameter that never changed got its value from the call.
bool find_last_change(struct cursor *cursor, const struct cursor_move *move,
                      struct position *target, struct error *error)
{
    struct cursor_watchpoint watchpoint = {cursor->present.position, move->frame, move->expression};
    struct quarry quarry = {&watchpoint};
    if (!classify(cursor, &quarry, error))
        return false;
    bool is_local = quarry.pursuit.local.offset;
    struct change_search search = {cursor->start.moment,
                                   (is_local ? quarry.pursuit.anchor : watchpoint.anchor).moment};
    if (!find_change(cursor, &quarry, search, target, error))
        return false;
    if (target->moment.block)
        return go_to_write(cursor, target, error);
    return is_local
               ? step_back_out(cursor, quarry.pursuit.anchor, target, error)
               : fail(error, "%.200s has not changed since the program started", move->expression);
}

bool stop_at_watchpoints(struct cursor *cursor, const struct cursor_move *move,
                         struct cursor_stop *stop, struct error *error)
{
    bool forward = move->kind == FORWARD_TO_PAUSE;
    struct moment now = cursor->present.position.moment;
    for (size_t i = 0; i < move->watchpoint_count && (forward || move->kind == BACK_TO_PAUSE);
         i++) {
        struct moment end = stop->position.moment;
        struct change_search search = {forward ? now : end, forward ? end : now, forward};
        struct quarry quarry = {&move->watchpoints[i]};
        struct position change;
        if (!classify(cursor, &quarry, error) ||
            !find_change(cursor, &quarry, search, &change, error) ||
            (change.moment.block && !forward && !go_to_write(cursor, &change, error)))
            return false;
        if (change.moment.block && (forward || !is_before(change.moment, end))) {
            stop->position = change;
            stop->watchpoint = i + 1;
        }
    }
    return true;
}
