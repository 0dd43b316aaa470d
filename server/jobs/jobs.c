#include "server/jobs/jobs.h"

#define EACH_QUEUE(jobs, function, ...)                                                            \
    do {                                                                                           \
        function((jobs)->why, ##__VA_ARGS__);                                                      \
        function((jobs)->call_lines, ##__VA_ARGS__);                                               \
        function((jobs)->exchanges, ##__VA_ARGS__);                                                \
    } while (0)

struct jobs jobs_open(struct job_queue_options options)
{
    return (struct jobs){.why = job_queue_open(&why_job_kind, options),
                         .call_lines = job_queue_open(&call_lines_job_kind, options),
                         .exchanges = job_queue_open(&exchanges_job_kind, options)};
}

void jobs_close(struct jobs *jobs)
{
    EACH_QUEUE(jobs, job_queue_close);
}

void jobs_settle(const struct jobs *jobs)
{
    EACH_QUEUE(jobs, job_queue_settle);
}

void jobs_withdraw(const struct jobs *jobs, const void *client)
{
    EACH_QUEUE(jobs, job_queue_withdraw, client);
}

void jobs_free_json(void *answer)
{
    json_decref(answer);
}
