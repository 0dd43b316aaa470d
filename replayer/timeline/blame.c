// A failure is shown in the user's own code, where its variables are alive, and not inside the
// library that threw.
#include "replayer/timeline/scouts.h"

#include <stdlib.h>

// A test that timed out left off not long before, if the process has been idle since.
enum { FURTHEST_BLOCKS = 128 << 10 };

static bool find_throw(struct timeline *timeline, const struct verdict *verdict,
                       struct position *position, struct error *error)
{
    if (!walk_window(timeline, verdict->block, verdict->block + 1, error))
        return false;
    int64_t index = 0;
    ARRAY_EACH (candidate, &timeline->walked.positions) {
        if (candidate->moment.block == verdict->block && candidate->kind == POSITION_THROW &&
            index++ == verdict->throw_index) {
            *position = *candidate;
            return true;
        }
    }
    return position_from(timeline, (struct moment){verdict->block, 0}, position, error);
}

static bool last_of_user(struct timeline *timeline, struct position *position, struct error *error)
{
    struct moment before = position->moment;
    struct window window = {before.block > FURTHEST_BLOCKS ? before.block - FURTHEST_BLOCKS : 1,
                            before.block + 1};
    bool fine = gather_sightings(checkpoints_reach(timeline->course, window.from, error),
                                 (struct message){ORDER_WALK_USER, .a = window.until}, NULL,
                                 &window, NULL, error);
    for (size_t i = window.positions.count; fine && i--;) {
        struct position candidate = window.positions.items[i];
        if (candidate.owner != OWNER_USER || candidate.hidden || candidate.kind == POSITION_SUSPEND)
            continue;
        candidate.moment.index = 0;
        if ((fine = locate(timeline, candidate, (struct moment){0}, &candidate, error)) &&
            is_before(candidate.moment, before)) {
            *position = candidate;
            break;
        }
    }
    free(window.positions.items);
    return fine;
}

// The last resort is the next position, since the debugger may not pause at the runtime's own
// throws. What scheduled a runner's timer says nothing about the test, so only a throw is followed
// there.
bool timeline_blame(struct timeline *timeline, const struct verdict *verdict,
                    struct position *position, struct error *error)
{
    bool found;
    if (!find_start(timeline, error) ||
        !(verdict ? find_throw(timeline, verdict, position, error) : find_end(timeline, error)))
        return false;
    struct position from = verdict ? *position : timeline->end;
    return find_user(timeline, from, from.kind == POSITION_THROW, position, &found, error) &&
           (found || (last_of_user(timeline, position, error) &&
                      (position->owner == OWNER_USER ||
                       position_from(timeline, position->moment, position, error))));
}

bool timeline_position_at_event(struct timeline *timeline, uint64_t event,
                                struct position *position, struct error *error)
{
    struct place place;
    *position = (struct position){0};
    if (!find_start(timeline, error) || !course_find_event(timeline->course, event, &place, error))
        return false;
    uint64_t block = place.event_block;
    if (block < timeline->start.moment.block)
        return true;
    if (!walk_window(timeline, block, block + 1, error))
        return false;
    ARRAY_EACH (candidate, &timeline->walked.positions)
        if (candidate->moment.block == block && candidate->kind != POSITION_THROW &&
            candidate->event < place.event)
            *position = *candidate;
    return position->moment.block ||
           position_from(timeline, (struct moment){block, 0}, position, error);
}

bool timeline_blame_event(struct timeline *timeline, uint64_t event, struct position *position,
                          struct error *error)
{
    bool found;
    if (!timeline_position_at_event(timeline, event, position, error))
        return false;
    if (!position->moment.block) {
        *position = timeline->start;
        return true;
    }
    return find_user(timeline, *position, false, position, &found, error) &&
           (found || last_of_user(timeline, position, error));
}
