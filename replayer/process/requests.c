#include "replayer/process/requests.h"

#include <string.h>

bool replica_fail_unexpected(enum outcome outcome, struct error *error)
{
    if (outcome == OUTCOME_DIVERGED)
        return fail_context(error, "the replay diverged");
    if (outcome == OUTCOME_FAILED || outcome == OUTCOME_INTERRUPTED)
        return false;
    return fail(error, "the replay did not stop where it should have");
}

enum outcome replica_send(struct replica *replica, struct message request, struct error *error)
{
    return replica_request(replica, request, NULL, (struct observer){0}, error);
}

bool replica_park(struct replica *replica, struct message request, struct error *error)
{
    enum outcome outcome = replica_send(replica, request, error);
    return outcome == OUTCOME_PARKED || replica_fail_unexpected(outcome, error);
}

bool replica_run(struct replica *replica, struct message request, const void *data,
                 struct observer observer, struct error *error)
{
    enum outcome outcome = replica_request(replica, request, data, observer, error);
    return outcome == OUTCOME_DONE || outcome == OUTCOME_STOPPED || outcome == OUTCOME_ENDED ||
           replica_fail_unexpected(outcome, error);
}

void replica_take_answer(void *context, struct message response, const void *data)
{
    struct answer *answer = context;
    if (response.type != answer->type)
        return;
    if (answer->size)
        memcpy(answer->data, data, answer->size);
    answer->given = true;
    answer->response = response;
}

bool replica_ask(struct replica *replica, struct message request, const void *data,
                 struct answer *answer, struct error *error)
{
    return replica_run(replica, request, data,
                       (struct observer){.handle = replica_take_answer, .context = answer}, error);
}
