// Lets a search pass over the segments of the first pass in which nothing that it wants happened.
#include "replayer/node/search/state.h"

#include <sys/param.h>

static uint64_t start_of(const struct pass_segment *segment)
{
    return segment->previous ? segment->previous->last_tick : 0;
}

static bool may_hold(const struct pass_segment *segment, const struct activity *wanted)
{
    const struct activity *happened = segment->details;
    if (!happened || !wanted)
        return true;
    for (size_t i = 0; i < COUNT_OF(wanted->words); i++)
        if (happened->words[i] & wanted->words[i])
            return true;
    return false;
}

// Anything may happen in the blocks that the first pass has not come to.
static bool has_unknown_rest(struct first_pass_state pass, uint64_t until)
{
    return (!pass.is_over || pass.error) && pass.last_tick < until;
}

uint64_t segments_skip_back(struct cursor *cursor, const struct activity *wanted, uint64_t from,
                            uint64_t until)
{
    struct first_pass_state pass = timeline_first_pass(cursor->timeline);
    if (has_unknown_rest(pass, until))
        return until;
    for (const struct pass_segment *segment = pass.last; segment && segment->last_tick >= from;
         segment = segment->previous)
        if (start_of(segment) < until && may_hold(segment, wanted))
            return MIN(segment->last_tick + 1, until);
    return from;
}

uint64_t segments_skip_forward(struct cursor *cursor, const struct activity *wanted, uint64_t from,
                               uint64_t until)
{
    struct first_pass_state pass = timeline_first_pass(cursor->timeline);
    for (const struct pass_segment *segment = pass.first; segment && start_of(segment) < until;
         segment = segment == pass.last ? NULL : segment->next)
        if (segment->last_tick >= from && may_hold(segment, wanted))
            return MAX(start_of(segment), from);
    return MAX(has_unknown_rest(pass, until) ? pass.last_tick : until, from);
}

struct block_range segments_around(struct cursor *cursor, uint64_t block)
{
    const struct pass_segment *segment = timeline_first_pass(cursor->timeline).last;
    while (segment->previous && start_of(segment) > block)
        segment = segment->previous;
    return (struct block_range){.from = start_of(segment), .until = segment->last_tick + 1};
}
