// Lists the run's HTTP exchanges, once for all clients.
#include "replayer/network/exchanges.h"
#include "base/threads.h"
#include "server/jobs/jobs.h"
#include "server/queries/query.h"

#include <stdlib.h>

static void free_exchanges(void *exchanges)
{
    http_exchanges_free(exchanges);
    free(exchanges);
}

static void *list_exchanges(struct job_context *context, const json_t *question,
                            struct error *error)
{
    (void)question;
    struct http_exchanges *exchanges = allocate(sizeof *exchanges);
    if (query_select_thread(&context->scope, EVERY_PROCESS, EVERY_THREAD, error) &&
        http_exchanges_list(&context->scope, thread_interrupt(), exchanges, error))
        return exchanges;
    free_exchanges(exchanges);
    return NULL;
}

const struct job_kind exchanges_job_kind = {
    .answer = list_exchanges, .free_answer = free_exchanges, .most_kept = 1};

void jobs_ask_exchanges(const struct jobs *jobs, struct job_waiter waiter)
{
    job_queue_ask(jobs->exchanges, json_null(), NULL, waiter);
}
