// Runs a copy of a checkpoint to a tick, and leaves checkpoints ever closer before that tick.
//
// A fine clock tells how far away the tick is in time, so they are left on the way there. A coarse
// clock does not. Its process leaves them at even times, and the gaps are split afterwards, in the
// background.
#include "base/clock.h"
#include "replayer/timeline/state.h"

#include <inttypes.h>
#include <sys/param.h>

// On the way to a tick, each checkpoint is this much nearer to it than the last. So going on
// backwards from there never has far to run, and a long way costs only a handful of forks.
enum { APPROACH_FACTOR = 8 };

// Below these distances on a fine clock, running slowly is quicker than another fork.
enum { MARGINS_TO_RUN_SLOWLY = 4, TICKS_WORTH_A_FORK = 256 };

// A gap this short is not split. Where memory is short a new checkpoint may be the next to be
// dropped, so only a few gaps are split after each move.
enum { SHORTEST_GAP_MS = 20, MOST_SPLITS_PER_MOVE = 12 };

static uint64_t tick_of(struct checkpoint runner)
{
    return replica_status(runner.replica).tick;
}

// A *runner* is a process on its way, with its reach and time. This leaves a copy of it behind.
static bool keep_copy(struct timeline *timeline, struct checkpoint *runner, struct error *error)
{
    struct replica *copy = replica_fork(runner->replica, error);
    if (!copy)
        return false;
    pthread_mutex_lock(&timeline->lock);
    checkpoints_add(timeline, copy, runner->reach, &runner->time_ms);
    pthread_mutex_unlock(&timeline->lock);
    return true;
}

// Runs at full speed to a little before `tick`. If the process parks too late, another is tried
// with a wider margin. On failure the runner may still have a process.
static bool run_near(struct timeline *timeline, struct checkpoint *runner, uint64_t tick,
                     int interrupt, struct error *error)
{
    for (uint64_t margin = timeline_margin(timeline); runner->replica;) {
        ASSERT(tick_of(*runner) <= tick);
        uint64_t distance = tick - tick_of(*runner);
        if (distance / MARGINS_TO_RUN_SLOWLY <= margin)
            return true;
        uint64_t early = MAX(distance / APPROACH_FACTOR, margin);
        enum outcome outcome =
            replica_send(runner->replica, timeline->ops->run_near(tick - early), error);
        if (outcome != OUTCOME_PARKED && outcome != OUTCOME_ENDED)
            return replica_fail_unexpected(outcome, error);
        runner->reach = tick_of(*runner) + 1;
        if (outcome == OUTCOME_PARKED && runner->reach <= tick && runner->reach > tick - early) {
            if (!keep_copy(timeline, runner, error))
                return false;
            continue;
        }
        LOG("timeline", "missed tick %" PRIu64 " with a margin of %" PRIu64, tick, early);
        margin = early * 2;
        replica_free(runner->replica);
        *runner = checkpoints_copy(timeline, tick, interrupt, error);
    }
    return false;
}

static bool run_on_fine_clock(struct timeline *timeline, struct checkpoint *runner, uint64_t tick,
                              int interrupt, struct error *error)
{
    if (tick_of(*runner) > tick)
        return replica_fail_unexpected(OUTCOME_STOPPED, error);
    if (!run_near(timeline, runner, tick, interrupt, error))
        return false;
    if (tick_of(*runner) == tick)
        return true;

    // timeline_copy_latest() needs the furthest one, however near it is.
    bool is_worth_keeping = tick - tick_of(*runner) >= TICKS_WORTH_A_FORK ||
                            timeline_checkpoint_after(timeline, tick) == END_OF_TIME;
    if (!replica_park(runner->replica, timeline->ops->run_to(tick, 0), error))
        return false;
    runner->reach = tick;
    return !is_worth_keeping || keep_copy(timeline, runner, error);
}

// Runs along a coarse clock, to `tick` or for that long, and leaves a checkpoint there.
static bool run_timed(struct timeline *timeline, struct checkpoint *runner, uint64_t tick,
                      uint64_t milliseconds, struct error *error)
{
    int64_t began = steady_ms();
    if (!replica_park(runner->replica, timeline->ops->run_to(tick, milliseconds), error))
        return false;
    struct replica_status status = replica_status(runner->replica);
    if (status.tick < runner->reach + !status.is_at_end)
        return replica_fail_unexpected(OUTCOME_STOPPED, error);
    runner->time_ms += (double)(steady_ms() - began);
    runner->reach = status.tick;
    return keep_copy(timeline, runner, error);
}

static bool run_on_coarse_clock(struct timeline *timeline, struct checkpoint *runner, uint64_t tick,
                                _Atomic uint64_t *progress, struct error *error)
{
    while (runner->reach < tick && !replica_status(runner->replica).is_at_end) {
        if (progress)
            *progress = runner->reach;
        if (!run_timed(timeline, runner, tick, COARSE_SEGMENT_MS, error))
            return false;
    }
    return true;
}

// On failure the runner may still have a process.
static bool run(struct timeline *timeline, struct checkpoint *runner, uint64_t tick, int interrupt,
                _Atomic uint64_t *progress, struct error *error)
{
    *runner = checkpoints_copy(timeline, tick, interrupt, error);
    if (!runner->replica)
        return false;
    LOG("timeline", "running from tick %" PRIu64 " to %" PRIu64, tick_of(*runner), tick);
    return timeline_has_fine_clock(timeline)
               ? run_on_fine_clock(timeline, runner, tick, interrupt, error)
               : run_on_coarse_clock(timeline, runner, tick, progress, error);
}

struct replica *running_try(struct timeline *timeline, uint64_t tick, int interrupt,
                            struct error *error)
{
    struct checkpoint runner;
    if (run(timeline, &runner, tick, interrupt, NULL, error))
        return runner.replica;
    replica_free(runner.replica);
    return NULL;
}

struct replica *timeline_run_to(struct timeline *timeline, uint64_t tick, int interrupt,
                                _Atomic uint64_t *progress, struct error *error)
{
    struct checkpoint runner;
    if (run(timeline, &runner, tick, interrupt, progress, error))
        return runner.replica;
    if (runner.replica && error->code == ERROR_DIVERGED)
        divergence_note(timeline, runner.reach, tick_of(runner), interrupt, error);
    replica_free(runner.replica);
    return NULL;
}

struct replica *timeline_approach(struct timeline *timeline, uint64_t tick, int interrupt,
                                  struct error *error)
{
    if (timeline_checkpoint_before(timeline, tick) == tick) {
        struct checkpoint copy = checkpoints_copy(timeline, tick, interrupt, error);
        if (!copy.replica || copy.reach == tick)
            return copy.replica;
        replica_free(copy.replica); // The one that was there has been dropped or killed.
    }
    return timeline_run_to(timeline, tick, interrupt, NULL, error);
}

struct gap {
    uint64_t from, until;
    double length_ms;
};

// Finds the nearest gap behind the focus that is longer than its distance from there.
static bool find_gap(const struct timeline *timeline, struct gap *gap)
{
    const struct checkpoint *all = timeline->checkpoints.items;
    double focus_ms = checkpoints_focus_ms(timeline);
    for (size_t count = checkpoints_count_up_to(timeline, timeline->focus); count > 1; count--) {
        const struct checkpoint *start = &all[count - 2], *end = &all[count - 1];
        *gap = (struct gap){
            .from = start->reach, .until = end->reach, .length_ms = end->time_ms - start->time_ms};
        if (gap->until - gap->from > 1 && gap->length_ms > SHORTEST_GAP_MS &&
            gap->length_ms > focus_ms - end->time_ms)
            return true;
    }
    return false;
}

// A failure is only logged, since a move that comes this way will meet it too and report it.
static void split_gap(struct timeline *timeline, struct gap gap)
{
    struct error error;
    struct checkpoint runner = checkpoints_copy(timeline, gap.from, timeline->closing, &error);
    bool is_split = runner.replica && run_timed(timeline, &runner, gap.until - 1,
                                                (uint64_t)gap.length_ms / 2, &error);
    replica_free(runner.replica);
    if (!is_split)
        LOG("timeline", "the gap before tick %" PRIu64 " stays, after an error with code %d",
            gap.until, error.code);
}

void timeline_fill_gaps(struct timeline *timeline)
{
    ASSERT(!timeline_has_fine_clock(timeline));
    unsigned moves = 0, splits = 0;
    pthread_mutex_lock(&timeline->lock);
    while (timeline->references) {
        if (moves != timeline->moves)
            splits = 0;
        moves = timeline->moves;
        struct gap gap;
        if (splits == MOST_SPLITS_PER_MOVE || !find_gap(timeline, &gap)) {
            pthread_cond_wait(&timeline->changed, &timeline->lock);
            continue;
        }
        splits++;
        pthread_mutex_unlock(&timeline->lock);
        split_gap(timeline, gap);
        pthread_mutex_lock(&timeline->lock);
    }
    pthread_mutex_unlock(&timeline->lock);
}
