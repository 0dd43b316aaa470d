#include "replayer/node/search/course.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// On the way to a block, each checkpoint is this much nearer than the last. So going on backwards
// from there never has far to run, and a long way costs only a handful of forks.
enum { APPROACH_FACTOR = 8 };

// Below this many margins, the interpreter gets there sooner than another fork would.
enum { MARGINS_TO_INTERPRET = 4, BLOCKS_WORTH_A_FORK = 256 };

// Beyond this share of the run, all checkpoints count as equally far, and stay evenly spread.
enum { NEARBY_SHARE = 16 };

static size_t count_up_to(const struct course *course, uint64_t block)
{
    size_t count = course->checkpoints.count;
    while (count && course->checkpoints.items[count - 1].reach > block)
        count--;
    return count;
}

static void drop(struct course *course, size_t index)
{
    struct checkpoint *victim = &course->checkpoints.items[index];
    replica_free(victim->replica);
    memmove(victim, victim + 1, (--course->checkpoints.count - index) * sizeof *victim);
}

// Drops those that leave the smallest gap for their distance from the focus.
void checkpoints_thin_out(struct course *course)
{
    const struct checkpoint *list = course->checkpoints.items;
    for (size_t count; (count = course->checkpoints.count) > course->most_checkpoints;) {
        double far = list[count - 1].time_ms / NEARBY_SHARE, least = INFINITY;
        size_t victim = 1;
        for (size_t i = 1; i + 1 < count; i++) {
            double distance = fabs(list[i].time_ms - course->focus_ms);
            double loss =
                (list[i + 1].time_ms - list[i - 1].time_ms) / (distance < far ? distance : far);
            if (loss < least) {
                least = loss;
                victim = i;
            }
        }
        drop(course, victim);
    }
}

void checkpoints_add(struct course *course, struct replica *replica, uint64_t reach)
{
    struct checkpoint checkpoint = {replica, reach};
    size_t at = count_up_to(course, reach), later = course->checkpoints.count - at;
    ARRAY_PUSH(&course->checkpoints, checkpoint);
    struct checkpoint *list = course->checkpoints.items;
    memmove(&list[at + 1], &list[at], later * sizeof *list);
    list[at] = checkpoint;
    list[at].time_ms = course_time_at(course, reach);
    course->unmeasured = true;
    pthread_cond_broadcast(&course->changed);
    checkpoints_thin_out(course);
}

struct restart {
    const struct image *image;
    int closing; // its own copy
    struct replica *replica;
    struct error *error;
    sem_t done;
};

// A replay process dies with the thread that started it, so this one stays until the course closes.
static void *start_and_stay(void *context)
{
    struct restart *restart = context;
    struct pollfd closing = {restart->closing, POLLIN};
    restart->replica = replica_start(restart->image, -1, restart->error);
    sem_post(&restart->done);
    TEMP_FAILURE_RETRY(poll(&closing, 1, -1));
    close(closing.fd);
    return NULL;
}

static bool start_again(struct course *course, struct error *error)
{
    struct restart restart = {&course->image, fcntl(course->closing, F_DUPFD_CLOEXEC, 0),
                              .error = error};
    sem_init(&restart.done, 0, 0);
    pthread_detach(start_thread(start_and_stay, &restart));
    TEMP_FAILURE_RETRY(sem_wait(&restart.done));
    enum outcome outcome = restart.replica
                               ? replica_await(restart.replica, (struct observer){0}, error)
                               : OUTCOME_FAILED;
    bool parked = outcome == OUTCOME_PARKED || replica_fail_unexpected(outcome, error);
    replica_free(parked ? course->checkpoints.items->replica : restart.replica);
    if (parked)
        course->checkpoints.items->replica = restart.replica;
    return parked;
}

// Of the last among the first `count` that is alive.
static struct replica *copy_last_of(struct course *course, size_t count, struct error *error)
{
    for (size_t at = count ? count - 1 : 0;;) {
        struct replica *original = course->checkpoints.items[at].replica;
        struct replica *copy = replica_fork(original, error);
        if (copy)
            replica_heed(copy, course->client.interrupt);
        if (copy || !replica_is_lost(original))
            return copy;
        if (at)
            drop(course, at--);
        else if (!start_again(course, error))
            return NULL;
    }
}

struct replica *checkpoints_copy_last(struct course *course, struct error *error)
{
    return copy_last_of(course, course->checkpoints.count, error);
}

struct replica *checkpoints_copy_before(struct course *course, place_test *has_come,
                                        const void *context, struct error *error)
{
    pthread_mutex_lock(&course->lock);
    size_t count = course->checkpoints.count;
    while (count && has_come(replica_status(course->checkpoints.items[count - 1].replica), context))
        count--;
    struct replica *copy = copy_last_of(course, count, error);
    pthread_mutex_unlock(&course->lock);
    return copy;
}

uint64_t checkpoint_before(struct course *course, uint64_t block)
{
    pthread_mutex_lock(&course->lock);
    size_t count = count_up_to(course, block);
    uint64_t reach = course->checkpoints.items[count ? count - 1 : 0].reach;
    pthread_mutex_unlock(&course->lock);
    return reach;
}

uint64_t checkpoint_after(struct course *course, uint64_t block)
{
    pthread_mutex_lock(&course->lock);
    size_t count = count_up_to(course, block);
    uint64_t reach =
        count < course->checkpoints.count ? course->checkpoints.items[count].reach : END_OF_TIME;
    pthread_mutex_unlock(&course->lock);
    return reach;
}

static struct replica *copy_for(struct course *course, uint64_t block, int interrupt,
                                struct error *error)
{
    pthread_mutex_lock(&course->lock);
    struct replica *copy = copy_last_of(course, count_up_to(course, block), error);
    pthread_mutex_unlock(&course->lock);
    if (copy)
        replica_heed(copy, interrupt);
    return copy;
}

static bool keep_copy(struct course *course, struct replica *replica, uint64_t reach,
                      struct error *error)
{
    struct replica *copy = replica_fork(replica, error);
    if (!copy)
        return false;
    pthread_mutex_lock(&course->lock);
    checkpoints_add(course, copy, reach);
    pthread_mutex_unlock(&course->lock);
    return true;
}

// Runs at full speed to a little before `block`. One that parks too late is tried again from
// further.
static struct replica *come_near(struct course *course, uint64_t block, int interrupt,
                                 struct error *error)
{
    struct replica *replica = copy_for(course, block, interrupt, error);
    for (uint64_t margin = course->image.interrupt_margin; replica;) {
        uint64_t distance = block - replica_status(replica).tick;
        if (distance / MARGINS_TO_INTERPRET <= margin)
            break;
        uint64_t early = distance / APPROACH_FACTOR > margin ? distance / APPROACH_FACTOR : margin;
        enum outcome outcome = replica_send(
            replica, (struct message){.type = REQUEST_RUN_NEAR, .run_near.until = block - early},
            error);
        uint64_t reach = replica_status(replica).tick + 1;
        bool in_time = outcome == OUTCOME_PARKED && reach <= block && reach > block - early;
        if (in_time && keep_copy(course, replica, reach, error))
            continue;
        replica_free(replica);
        if (in_time || (outcome != OUTCOME_PARKED && outcome != OUTCOME_ENDED)) {
            replica_fail_unexpected(in_time ? OUTCOME_FAILED : outcome, error);
            return NULL;
        }
        margin = early * 2;
        replica = copy_for(course, block, interrupt, error);
    }
    return replica;
}

struct replica *checkpoints_run_to(struct course *course, uint64_t block, int interrupt,
                                   struct error *error)
{
    struct replica *replica = come_near(course, block, interrupt, error);
    if (!replica || replica_status(replica).tick == block)
        return replica;
    bool must_keep = checkpoint_after(course, block) == END_OF_TIME; // for cursor_latest()
    bool is_near = block - replica_status(replica).tick < BLOCKS_WORTH_A_FORK;
    if (replica_park(replica, (struct message){.type = REQUEST_RUN_EXACT, .run_exact.until = block},
                     error) &&
        ((is_near && !must_keep) || keep_copy(course, replica, block, error)))
        return replica;
    replica_free(replica);
    return NULL;
}

struct replica *checkpoints_reach(struct course *course, uint64_t block, struct error *error)
{
    uint64_t last_block;
    if (!course_await(course, block, &last_block, error))
        return NULL;
    if (!block || block > last_block) {
        replica_fail_unexpected(OUTCOME_STOPPED, error);
        return NULL;
    }
    pthread_mutex_lock(&course->lock);
    course->focus_ms = course_time_at(course, block);
    pthread_mutex_unlock(&course->lock);
    return checkpoints_run_to(course, block, course->client.interrupt, error);
}

struct replica *checkpoints_approach(struct course *course, uint64_t block, int interrupt,
                                     struct error *error)
{
    struct replica *copy = checkpoint_before(course, block) == block
                               ? copy_for(course, block, interrupt, error)
                               : NULL;
    if (copy && replica_status(copy).tick + 1 >= block)
        return copy;
    replica_free(copy);
    return checkpoints_run_to(course, block, interrupt, error);
}
