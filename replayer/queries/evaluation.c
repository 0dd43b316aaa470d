#include "replayer/queries/evaluation.h"

struct replica *evaluation_begin(struct replica *present, struct error *error)
{
    struct replica *copy = replica_fork(present, error);
    if (copy)
        replica_limit_time(copy, EVALUATION_SECONDS * 1000L);
    return copy;
}

bool evaluation_end(struct replica *copy, bool is_answered, struct error *error)
{
    replica_free(copy);
    if (is_answered)
        return true;
    if (error->code == ERROR_INTERRUPTED)
        return fail_as(error, ERROR_INTERRUPTED,
                       "the expression did not end in %d seconds, which is the limit",
                       EVALUATION_SECONDS);
    if (error->code == ERROR_DIVERGED)
        return fail_as(error, ERROR_INVALID,
                       "the expression ended its copy of the process: it ran out of memory, "
                       "exited, or needed the outside world, which a replay does not have");
    return fail_context(error, "the expression was stopped");
}
