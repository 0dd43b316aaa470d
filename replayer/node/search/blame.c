// A failure is shown in the user's own code, where its variables are alive, and not inside the
// library that threw.
#include "replayer/node/search/scouts.h"

#include <stdlib.h>

// A test that timed out left off not long before, if the process has been idle since.
enum { FURTHEST_BLOCKS = 128 << 10 };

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

// A block goes on in the caller after a return, and a native call may have called JavaScript that
// has returned.
static bool find_running(struct timeline *timeline, struct run_end end, struct position *position,
                         struct error *error)
{
    uint64_t last_block;
    if (!course_await(timeline->course, END_OF_TIME, &last_block, error) ||
        !find_last_up_to(timeline, end.block < last_block ? end.block : last_block, position,
                         error))
        return false;
    ARRAY_EACH (candidate, &timeline->walked.positions)
        if (end.function.end && same_function(candidate->function, end.function) &&
            candidate->moment.block <= end.block && candidate->kind != POSITION_THROW)
            *position = *candidate;
    struct step_search search = {.from = *position, .deepest = end.depth, .any = true};
    return position->depth <= end.depth || search_steps(timeline, &search, position, error);
}

bool timeline_blame_end(struct timeline *timeline, struct run_end end, struct position *position,
                        bool *is_users, struct error *error)
{
    if (!find_start(timeline, error) || !(end.depth || find_end(timeline, error)))
        return false;
    struct position from = timeline->end;
    return (!end.depth || find_running(timeline, end, &from, error)) &&
           find_user(timeline, from, false, position, is_users, error) &&
           (*is_users || last_of_user(timeline, position, error));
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

bool timeline_blame_native_event(struct timeline *timeline, uint64_t event,
                                 struct position *position, struct error *error)
{
    if (!timeline_position_at_event(timeline, event, position, error))
        return false;
    if (position->kind != POSITION_RETURN || position->depth <= 1)
        return timeline_blame_event(timeline, event, position, error);
    struct step_search search = {.from = *position, .deepest = position->depth - 1, .any = true};
    bool found;
    return search_steps(timeline, &search, position, error) &&
           find_user(timeline, *position, false, position, &found, error) &&
           (found || last_of_user(timeline, position, error));
}
