// The list of checkpoints: which are kept, and how one is copied.
//
// How checkpoints are spaced. To get to a tick costs the time from the checkpoint before it, so
// distances here are replay times. The first pass leaves a checkpoint after each segment, which
// spreads them evenly. But most moves end near the last one, and so more are wanted near the focus:
// running.c leaves them at distances that shrink geometrically towards it. The budget says how many
// there may be. When there are more, the one is dropped whose loss leaves the smallest gap for its
// distance from the focus. The result is that a move back costs about a fixed share of its length.
// The first and the last always stay.
//
// Two limits keep the focus from taking them all. A small time is added to each distance, since a
// checkpoint that saves less than a fork costs is of no use. And on a fine clock, where each move
// leaves steep ladders of them, all beyond a sixteenth of the run count as equally far. So those
// stay evenly spread for jumps and searches.
#include "replayer/timeline/state.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { FINE_ADDED_MS = 2, COARSE_ADDED_MS = 20, NEARBY_SHARE = 16 };

size_t checkpoints_count_up_to(const struct timeline *timeline, uint64_t tick)
{
    size_t count = timeline->checkpoints.count;
    while (count && timeline->checkpoints.items[count - 1].reach > tick)
        count--;
    return count;
}

// The last checkpoint from which `tick` can be reached, or else the first.
static struct checkpoint *checkpoint_for(const struct timeline *timeline, uint64_t tick)
{
    ASSERT(timeline->checkpoints.count);
    size_t count = checkpoints_count_up_to(timeline, tick);
    return &timeline->checkpoints.items[count ? count - 1 : 0];
}

double checkpoints_focus_ms(const struct timeline *timeline)
{
    return timeline_has_fine_clock(timeline) ? segments_time_at(timeline, timeline->focus)
                                             : checkpoint_for(timeline, timeline->focus)->time_ms;
}

static void drop(struct timeline *timeline, struct checkpoint *checkpoint)
{
    ASSERT(checkpoint != timeline->checkpoints.items && !checkpoint->is_busy);
    replica_free(checkpoint->replica);
    ARRAY_REMOVE(&timeline->checkpoints, checkpoint);
}

// It gives NULL if all that could be dropped are busy.
static struct checkpoint *least_useful(const struct timeline *timeline, double focus_ms)
{
    struct checkpoint *first = timeline->checkpoints.items, *found = NULL;
    const struct checkpoint *last = first + timeline->checkpoints.count - 1;
    bool is_fine = timeline_has_fine_clock(timeline);
    double far = is_fine ? last->time_ms / NEARBY_SHARE : INFINITY;
    double added = is_fine ? FINE_ADDED_MS : COARSE_ADDED_MS;
    double least = INFINITY;
    for (struct checkpoint *each = first + 1; each < last; each++) {
        double distance = fmin(fabs(each->time_ms - focus_ms), far);
        double gap = each[1].time_ms - each[-1].time_ms;
        double loss = distance > 0 ? gap / (distance + added) : INFINITY;
        if (!each->is_busy && (!found || loss < least)) {
            least = loss;
            found = each;
        }
    }
    return found;
}

void checkpoints_thin_out(struct timeline *timeline)
{
    while (timeline->checkpoints.count > timeline->most_checkpoints) {
        struct checkpoint *victim = least_useful(timeline, checkpoints_focus_ms(timeline));
        if (!victim)
            return;
        LOG("timeline", "dropping the checkpoint at tick %" PRIu64, victim->reach);
        drop(timeline, victim);
    }
}

// A second run over a range may be slower than the first was, but the times must stay in order.
static double fit_time(const struct timeline *timeline, size_t index, double time_ms)
{
    const struct checkpoint *all = timeline->checkpoints.items;
    double earliest = index ? all[index - 1].time_ms : 0;
    if (index < timeline->checkpoints.count && time_ms >= all[index].time_ms)
        return (earliest + all[index].time_ms) / 2;
    return fmax(earliest, time_ms);
}

void checkpoints_add(struct timeline *timeline, struct replica *replica, uint64_t reach,
                     double *time_ms)
{
    size_t index = checkpoints_count_up_to(timeline, reach);
    const struct checkpoint *before = index ? &timeline->checkpoints.items[index - 1] : NULL;
    *time_ms = timeline_has_fine_clock(timeline) ? segments_time_at(timeline, reach)
                                                 : fit_time(timeline, index, *time_ms);

    // Another thread may have come the same way.
    if (before && before->reach == reach &&
        replica_status(before->replica).tick >= replica_status(replica).tick) {
        replica_free(replica);
        return;
    }
    struct checkpoint added = {.replica = replica, .reach = reach, .time_ms = *time_ms};
    size_t later = timeline->checkpoints.count - index;
    ARRAY_PUSH(&timeline->checkpoints, added);
    struct checkpoint *all = timeline->checkpoints.items;
    memmove(&all[index + 1], &all[index], later * sizeof *all);
    all[index] = added;
    LOG("timeline", "added a checkpoint at tick %" PRIu64 " (%.0f ms), which makes %zu of %zu",
        reach, *time_ms, timeline->checkpoints.count, timeline->most_checkpoints);

    timeline->needs_measuring = true;
    pthread_cond_broadcast(&timeline->changed);
    checkpoints_thin_out(timeline);
}

// The list may change while the lock is released, but a busy checkpoint stays in it.
static struct checkpoint *release(struct timeline *timeline, const struct replica *replica)
{
    struct checkpoint *checkpoint = timeline->checkpoints.items;
    while (checkpoint->replica != replica)
        checkpoint++;
    ASSERT(checkpoint->is_busy);
    checkpoint->is_busy = false;
    timeline_notify(timeline);
    return checkpoint;
}

// The next two are called with the lock held, and release it while they wait for a process.
static struct replica *fork_checkpoint(struct timeline *timeline, struct checkpoint **checkpoint,
                                       int interrupt, struct error *error)
{
    struct replica *original = (*checkpoint)->replica;
    (*checkpoint)->is_busy = true;
    pthread_mutex_unlock(&timeline->lock);
    replica_set_interrupt(original, interrupt);
    struct replica *copy = replica_fork(original, error);
    pthread_mutex_lock(&timeline->lock);
    *checkpoint = release(timeline, original);
    return copy;
}

static bool replace_first(struct timeline *timeline, int interrupt, struct error *error)
{
    struct replica *lost = timeline->checkpoints.items->replica, *started = NULL;
    timeline->checkpoints.items->is_busy = true;
    pthread_mutex_unlock(&timeline->lock);
    timeline_start_process(timeline, (struct observer){0}, interrupt, &started, error);
    pthread_mutex_lock(&timeline->lock);
    struct checkpoint *first = release(timeline, lost);
    if (!started)
        return false;
    replica_free(lost);
    first->replica = started;
    return true;
}

// What a checkpoint is wanted for: a tick, or else something that a test recognises.
struct goal {
    uint64_t tick;
    timeline_test *has_passed; // or NULL
    const void *context;
};

static struct checkpoint *choose(const struct timeline *timeline, struct goal goal)
{
    struct checkpoint *checkpoint = checkpoint_for(timeline, goal.tick);
    while (goal.has_passed && checkpoint > timeline->checkpoints.items &&
           goal.has_passed(replica_status(checkpoint->replica), goal.context))
        checkpoint--;
    return checkpoint;
}

// A checkpoint that has been killed is dropped, and the one before it serves instead. The first is
// started again, but only once in a call, since something may be killing every process.
static struct checkpoint copy_chosen(struct timeline *timeline, struct goal goal, int interrupt,
                                     struct error *error)
{
    for (bool has_restarted = false;;) {
        struct checkpoint *chosen = choose(timeline, goal);
        if (chosen->is_busy) {
            if (!timeline_wait(timeline, interrupt, error))
                return (struct checkpoint){0};
            continue;
        }
        struct replica *copy = fork_checkpoint(timeline, &chosen, interrupt, error);
        if (copy || !replica_is_lost(chosen->replica))
            return (struct checkpoint){
                .replica = copy, .reach = chosen->reach, .time_ms = chosen->time_ms};

        LOG("timeline", "the checkpoint at tick %" PRIu64 " was killed", chosen->reach);
        if (chosen != timeline->checkpoints.items)
            drop(timeline, chosen);
        else if (has_restarted || !replace_first(timeline, interrupt, error))
            return (struct checkpoint){0};
        else
            has_restarted = true;
    }
}

static struct checkpoint copy_for(struct timeline *timeline, struct goal goal, int interrupt,
                                  struct error *error)
{
    struct checkpoint copy = {0};
    pthread_mutex_lock(&timeline->lock);
    if (timeline->checkpoints.count)
        copy = copy_chosen(timeline, goal, interrupt, error);
    else
        *error = *timeline->pass_error;
    pthread_mutex_unlock(&timeline->lock);
    return copy;
}

struct checkpoint checkpoints_copy(struct timeline *timeline, uint64_t tick, int interrupt,
                                   struct error *error)
{
    return copy_for(timeline, (struct goal){.tick = tick}, interrupt, error);
}

struct replica *timeline_copy_before(struct timeline *timeline, timeline_test *has_passed,
                                     const void *context, int interrupt, struct error *error)
{
    struct goal goal = {.tick = END_OF_TIME, .has_passed = has_passed, .context = context};
    return copy_for(timeline, goal, interrupt, error).replica;
}

uint64_t timeline_checkpoint_before(struct timeline *timeline, uint64_t tick)
{
    pthread_mutex_lock(&timeline->lock);
    uint64_t reach = timeline->checkpoints.count ? checkpoint_for(timeline, tick)->reach : 0;
    pthread_mutex_unlock(&timeline->lock);
    return reach;
}

uint64_t timeline_checkpoint_after(struct timeline *timeline, uint64_t tick)
{
    pthread_mutex_lock(&timeline->lock);
    size_t count = checkpoints_count_up_to(timeline, tick);
    bool has_later = count < timeline->checkpoints.count;
    uint64_t reach = has_later ? timeline->checkpoints.items[count].reach : END_OF_TIME;
    pthread_mutex_unlock(&timeline->lock);
    return reach;
}
