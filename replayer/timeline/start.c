// Starts a timeline's first replay process, and starts it again if it has been killed.
#include "replayer/timeline/state.h"

enum outcome timeline_start_process(struct timeline *timeline, struct observer observer,
                                    int interrupt, struct replica **started, struct error *error)
{
    struct replica *replica = replica_start(&timeline->image, interrupt, error);
    if (!replica)
        return OUTCOME_FAILED;

    const struct timeline_ops *ops = timeline->ops;
    enum outcome outcome = replica_await(replica, observer, error);
    if (outcome == OUTCOME_ENDED)
        ops->fail_empty(timeline->process, error);
    else if (outcome != OUTCOME_PARKED)
        replica_fail_unexpected(outcome, error);
    else if (ops->prepare && !ops->prepare(timeline->own, replica, error))
        outcome = OUTCOME_FAILED;

    if (outcome == OUTCOME_PARKED)
        *started = replica;
    else
        replica_free(replica);
    return outcome;
}
