// Finds the position in the user's own code that stands for an error.
#include "replayer/node/search/state.h"

static bool is_at(const struct position *position, const struct error_origin *origin)
{
    return position->kind != POSITION_THROW && position->depth == origin->depth &&
           same_function(position->function, origin->function) &&
           position->instruction <= origin->instruction;
}

// An error is made at the position of its frame that is the nearest before its instruction.
static bool find_origin(struct cursor *cursor, const struct error_origin *origin,
                        struct position *position, struct error *error)
{
    if (!positions_walk(cursor, origin->block, origin->block + 1, error))
        return false;
    const struct position *found = NULL;
    uint64_t throws = 0;
    ARRAY_EACH (candidate, &cursor->walked.positions) {
        if (candidate->moment.block != origin->block)
            continue;
        if (origin->how == ORIGIN_THROWN && candidate->kind == POSITION_THROW &&
            throws++ == origin->throw_index)
            found = candidate;
        if (origin->how == ORIGIN_MADE && is_at(candidate, origin) &&
            (!found || candidate->instruction > found->instruction))
            found = candidate;
    }
    if (!found)
        return positions_first_from(cursor, (struct moment){.block = origin->block}, position,
                                    error);
    *position = *found;
    return true;
}

// A timeout is shown where the test was waiting, and not where its timer was set. Any other task is
// followed to where it was scheduled, if that is inside the test. The last resort is the next
// position, since the debugger may not pause at the runtime's own throws.
bool cursor_blame_error(struct cursor *cursor, const struct error_origin *origin,
                        struct position *position, bool *guessed, struct error *error)
{
    struct position began;
    bool found;
    *guessed = origin->is_uncertain;
    if (!positions_find_start(cursor, error) || !find_origin(cursor, origin, &began, error) ||
        !origins_find_user_frame(cursor, began, false, position, &found, error))
        return false;
    if (found)
        return true;
    if (origin->how != ORIGIN_UNKNOWN && !origin->is_timeout &&
        !origins_find_user_frame(cursor, began, true, position, &found, error))
        return false;
    if (found && position->moment.block >= origin->test_block)
        return true;
    *position = began;
    struct user_search left_off = {.from = origin->test_block ?: 1,
                                   .until = origin->block,
                                   .last_event = END_OF_TIME,
                                   .attempt = origin->attempt,
                                   .backward = true};
    if (!origin->is_cause && !tests_find_user_code(cursor, &left_off, position, error))
        return false;
    *guessed |= left_off.found && !left_off.is_own;
    return position->owner == OWNER_USER ||
           positions_first_from(cursor, position->moment, position, error);
}

bool cursor_blame_exit(struct cursor *cursor, struct position *position, struct error *error)
{
    bool found;
    return positions_find_start(cursor, error) && positions_find_end(cursor, error) &&
           origins_find_user_frame(cursor, cursor->end, false, position, &found, error);
}
