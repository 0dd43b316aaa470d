// Finds the position that stands for an event or for the end of a thread. A failure is shown in the
// user's own code, where its variables are alive, and not inside the library that threw.
#include "replayer/node/search/state.h"

#include <stdlib.h>

// The user's code is sought this far back. That is enough for a test that timed out, if the process
// has been idle since.
enum { FURTHEST_BLOCKS = 128 << 10 };

// Moves `*position` back to the last one in the user's code, if there is one near by.
static bool last_of_user(struct cursor *cursor, struct position *position, struct error *error)
{
    struct moment before = position->moment;
    struct window window = {.from =
                                before.block > FURTHEST_BLOCKS ? before.block - FURTHEST_BLOCKS : 1,
                            .until = before.block + 1};
    struct message request = {.type = REQUEST_WALK_USER, .walk.until = window.until};
    bool fine = positions_collect_hits(cursor_reach(cursor, window.from, error), request, NULL,
                                       &window, NULL, error);
    for (size_t i = window.positions.count; fine && i--;) {
        struct position candidate = window.positions.items[i];
        if (candidate.owner != OWNER_USER || candidate.hidden || candidate.kind == POSITION_SUSPEND)
            continue;
        candidate.moment.index = 0;
        fine = cursor_locate(cursor, candidate, &candidate, error);
        if (fine && is_before(candidate.moment, before)) {
            *position = candidate;
            break;
        }
    }
    free(window.positions.items);
    return fine;
}

// Finds the position of the frame that was running at the end. It need not be the last, since a
// block goes on in the caller after a return, and a native call may have called JavaScript that has
// returned.
static bool find_running(struct cursor *cursor, struct run_end end, struct position *position,
                         struct error *error)
{
    uint64_t last_block;
    if (!cursor_await_block(cursor, END_OF_TIME, &last_block, error) ||
        !positions_last_up_to(cursor, end.block < last_block ? end.block : last_block, position,
                              error))
        return false;
    ARRAY_EACH (candidate, &cursor->walked.positions)
        if (end.function.end && same_function(candidate->function, end.function) &&
            candidate->moment.block <= end.block && candidate->kind != POSITION_THROW)
            *position = *candidate;
    struct step_search search = {.from = *position, .deepest = end.depth, .any = true};
    return position->depth <= end.depth || steps_search_back(cursor, &search, position, error);
}

bool cursor_blame_end(struct cursor *cursor, struct run_end end, struct position *position,
                      bool *is_users, struct error *error)
{
    if (!positions_find_start(cursor, error) || !(end.depth || positions_find_end(cursor, error)))
        return false;
    struct position from = cursor->end;
    return (!end.depth || find_running(cursor, end, &from, error)) &&
           origins_find_user_frame(cursor, from, false, position, is_users, error) &&
           (*is_users || last_of_user(cursor, position, error));
}

bool cursor_position_at_event(struct cursor *cursor, uint64_t event, struct position *position,
                              struct error *error)
{
    struct timeline_event status;
    *position = (struct position){0};
    if (!positions_find_start(cursor, error) || !cursor_find_event(cursor, event, &status, error))
        return false;
    uint64_t block = status.tick;
    if (block < cursor->start.moment.block)
        return true;
    if (!positions_walk(cursor, block, block + 1, error))
        return false;
    ARRAY_EACH (candidate, &cursor->walked.positions)
        if (candidate->moment.block == block && candidate->kind != POSITION_THROW &&
            candidate->event < status.event)
            *position = *candidate;
    return position->moment.block ||
           positions_first_from(cursor, (struct moment){.block = block}, position, error);
}

bool cursor_blame_event(struct cursor *cursor, uint64_t event, struct position *position,
                        struct error *error)
{
    bool found;
    if (!cursor_position_at_event(cursor, event, position, error))
        return false;
    if (!position->moment.block) {
        *position = cursor->start;
        return true;
    }
    return origins_find_user_frame(cursor, *position, false, position, &found, error) &&
           (found || last_of_user(cursor, position, error));
}

bool cursor_blame_native_event(struct cursor *cursor, uint64_t event, struct position *position,
                               struct error *error)
{
    if (!cursor_position_at_event(cursor, event, position, error))
        return false;
    if (position->kind != POSITION_RETURN || position->depth <= 1)
        return cursor_blame_event(cursor, event, position, error);
    struct step_search search = {.from = *position, .deepest = position->depth - 1, .any = true};
    bool found;
    return steps_search_back(cursor, &search, position, error) &&
           origins_find_user_frame(cursor, *position, false, position, &found, error) &&
           (found || last_of_user(cursor, position, error));
}
