// A failure is shown in the user's own code, where its variables are alive, and not inside the
// library that threw.
#include "replayer/timeline/scouts.h"

// A test that timed out left off not long before, if the process has been idle since.
enum { FIRST_WINDOW = 1024, FURTHEST_BLOCKS = 64 << 10 };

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
    uint64_t first = timeline->start.moment.block, until = before.block + 1;
    for (uint64_t width = FIRST_WINDOW; width <= FURTHEST_BLOCKS && until > first; width *= 2) {
        if (!walk_window(timeline, until - first > width ? until - width : first, until, error))
            return false;
        const position_list *positions = &timeline->walked.positions;
        for (size_t i = positions->count; i--;) {
            const struct position *candidate = &positions->items[i];
            if (candidate->owner == OWNER_USER && !candidate->hidden &&
                candidate->kind != POSITION_SUSPEND && is_before(candidate->moment, before)) {
                *position = *candidate;
                return true;
            }
        }
        until = timeline->walked.from;
    }
    return true;
}

// What scheduled a runner's timer says nothing about the test, so only a throw is followed there.
bool timeline_blame(struct timeline *timeline, const struct verdict *verdict,
                    struct position *position, struct error *error)
{
    bool found;
    if (!find_start(timeline, error) ||
        !(verdict ? find_throw(timeline, verdict, position, error) : find_end(timeline, error)))
        return false;
    struct position from = verdict ? *position : timeline->end;
    return find_user(timeline, from, from.kind == POSITION_THROW, position, &found, error) &&
           (found || last_of_user(timeline, position, error));
}
