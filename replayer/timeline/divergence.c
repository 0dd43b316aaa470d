// Finds how far a run can be entered if its replay diverges.
#include "replayer/timeline/state.h"

#include <inttypes.h>
#include <string.h>

// Each try stops this many times further before the divergence than the last.
enum { RETREAT_FACTOR = 4 };

// A process says in which tick it diverged, but it may be unable to park there, and is not trusted.
// So another one has to get there. On a fine clock, the tick in which that one parks is not whole.
uint64_t divergence_find_last_tick(struct timeline *timeline, uint64_t known, uint64_t reported,
                                   int interrupt)
{
    if (reported <= known || reported >= END_OF_TIME / 2)
        return known;
    for (uint64_t back = 0; back < reported - known; back = back ? back * RETREAT_FACTOR : 1) {
        struct error error;
        struct replica *runner = NULL;
        RETRY_IF_KILLED(&error, runner = running_try(timeline, reported - back, interrupt, &error));
        if (runner) {
            uint64_t tick = replica_status(runner).tick - timeline_has_fine_clock(timeline);
            replica_free(runner);
            LOG("timeline", "the last tick that replays is %" PRIu64, tick);
            return tick > known && tick <= reported ? tick : known;
        }
        if (error.code == ERROR_INTERRUPTED || back > END_OF_TIME / RETREAT_FACTOR)
            break;
    }
    return known;
}

void divergence_note(struct timeline *timeline, uint64_t known, uint64_t reported, int interrupt,
                     const struct error *error)
{
    if (timeline->options.has_first_pass || timeline_first_pass(timeline).error)
        return;
    uint64_t tick = divergence_find_last_tick(timeline, known, reported, interrupt);
    pthread_mutex_lock(&timeline->lock);
    if (!timeline->pass_error) {
        timeline->pass_error = memcpy(allocate(sizeof *error), error, sizeof *error);
        timeline->early_end = tick;
    }
    pthread_mutex_unlock(&timeline->lock);
}

const struct error *timeline_divergence(struct timeline *timeline)
{
    const struct error *error = timeline_first_pass(timeline).error;
    return error && error->code == ERROR_DIVERGED ? error : NULL;
}

// Only the first lines are compared, since a stack may follow.
bool timeline_ends_with(struct timeline *timeline, const struct error *error)
{
    const struct error *own = timeline_divergence(timeline);
    return own && error->code == ERROR_DIVERGED &&
           !strncmp(own->text, error->text, strcspn(own->text, "\n"));
}
