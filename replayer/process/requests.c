#include "replayer/process/requests.h"

#include <string.h>

bool fail_unexpected(enum outcome outcome, struct error *error)
{
    if (outcome == OUTCOME_DIVERGED)
        return fail(error, "the replay diverged: %s", error->text);
    if (outcome == OUTCOME_FAILED || outcome == OUTCOME_INTERRUPTED)
        return false;
    return fail(error, "the replay did not stop where it should have");
}

enum outcome send_off(struct replica *replica, struct message order, struct error *error)
{
    return replica_order(replica, order, NULL, (struct observer){0}, error);
}

bool park_by(struct replica *replica, struct message order, struct error *error)
{
    enum outcome outcome = send_off(replica, order, error);
    return outcome == OUTCOME_PARKED || fail_unexpected(outcome, error);
}

bool run_errand(struct replica *replica, struct message order, const void *data,
                struct observer observer, struct error *error)
{
    enum outcome outcome = replica_order(replica, order, data, observer, error);
    return outcome == OUTCOME_DONE || outcome == OUTCOME_STOPPED || outcome == OUTCOME_ENDED ||
           fail_unexpected(outcome, error);
}

void take_answer(void *context, struct message report, const void *data)
{
    struct answer *answer = context;
    if (report.type != answer->type)
        return;
    if (answer->size)
        memcpy(answer->data, data, answer->size);
    answer->given = true;
    answer->a = report.a;
    answer->b = report.b;
}

bool ask(struct replica *replica, struct message order, const void *data, struct answer *answer,
         struct error *error)
{
    return run_errand(replica, order, data, (struct observer){take_answer, answer}, error);
}
