// Starts a timeline's first replay process, and starts it again if it has been killed.
#include "replayer/timeline/state.h"

#include <errno.h>
#include <poll.h>
#include <semaphore.h>
#include <unistd.h>

struct launch {
    const struct timeline *timeline;
    int interrupt;
    struct replica *replica;
    struct error *error;
    sem_t done;
};

// A replay process and its copies die with the thread that started it. A user's thread may end
// before the timeline closes, so this thread starts the process and then stays.
static void *launch_and_stay(void *context)
{
    struct launch *launch = context;
    struct pollfd closing = {.fd = launch->timeline->closing, .events = POLLIN};
    launch->replica = replica_start(&launch->timeline->image, launch->interrupt, launch->error);
    sem_post(&launch->done);
    TEMP_FAILURE_RETRY(poll(&closing, 1, -1));
    return NULL;
}

enum outcome timeline_start_process(struct timeline *timeline, struct observer observer,
                                    int interrupt, struct replica **started, struct error *error)
{
    struct launch launch = {.timeline = timeline, .interrupt = interrupt, .error = error};
    sem_init(&launch.done, 0, 0);
    timeline_add_thread(timeline, launch_and_stay, &launch);
    TEMP_FAILURE_RETRY(sem_wait(&launch.done));
    sem_destroy(&launch.done);
    if (!launch.replica)
        return OUTCOME_FAILED;

    const struct timeline_ops *ops = timeline->ops;
    enum outcome outcome = replica_await(launch.replica, observer, error);
    if (outcome == OUTCOME_ENDED)
        ops->fail_empty(timeline->process, error);
    else if (outcome != OUTCOME_PARKED)
        replica_fail_unexpected(outcome, error);
    else if (ops->prepare && !ops->prepare(timeline->own, launch.replica, error))
        outcome = OUTCOME_FAILED;

    if (outcome == OUTCOME_PARKED)
        *started = launch.replica;
    else
        replica_free(launch.replica);
    return outcome;
}
