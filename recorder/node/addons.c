// An addon may share lock-free state with threads of its own, so all its code runs under the baton.
#include "recorder/boundary/map.h"
#include "recorder/boundary/threads.h"
#include "recorder/node/hooks.h"

#include <stdlib.h>

#define RUNS_ADDON(name)                                                                           \
    NODE_HOOK(void, name, void *argument)                                                          \
    {                                                                                              \
        bool was_computing = exclusive_begin(EVENT_ADDON);                                         \
        real_##name(argument);                                                                     \
        exclusive_end(was_computing);                                                              \
    }

RUNS_ADDON(load_addon)
RUNS_ADDON(call_addon)

// Node's own call of a job is inlined, so the job is wrapped as the addon hands it over.
struct job {
    void (*execute)(void *env, void *data);
    void (*complete)(void *env, int status, void *data);
    void *data;
};

static THREAD_LOCAL struct map jobs; // by napi_async_work

static void execute_job(void *env, void *context)
{
    const struct job *job = context;
    bool was_computing = exclusive_begin(EVENT_ADDON);
    job->execute(env, job->data);
    exclusive_end(was_computing);
}

static void complete_job(void *env, int status, void *context)
{
    const struct job *job = context;
    job->complete(env, status, job->data);
}

NODE_HOOK(int, create_addon_work, void *env, void *resource, void *name,
          void (*execute)(void *, void *), void (*complete)(void *, int, void *), void *data,
          void **work)
{
    struct job *job = execute ? malloc(sizeof *job) : NULL;
    if (!job)
        return real_create_addon_work(env, resource, name, execute, complete, data, work);
    *job = (struct job){execute, complete, data};
    int failure = real_create_addon_work(env, resource, name, execute_job,
                                         complete ? complete_job : NULL, job, work);
    if (failure)
        free(job);
    else
        map_put(&jobs, (uintptr_t)*work, job);
    return failure;
}

NODE_HOOK(int, delete_addon_work, void *env, void *work)
{
    free(map_take(&jobs, (uintptr_t)work));
    return real_delete_addon_work(env, work);
}
