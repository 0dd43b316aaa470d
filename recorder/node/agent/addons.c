// Runs native addons. An addon may share lock-free state with threads of its own, so all its code
// runs under the baton.
#include "recorder/node/agent/addons.h"

#include "recorder/node/agent/endings.h"
#include "recorder/node/agent/hooks.h"
#include "recorder/syscalls/map.h"
#include "recorder/syscalls/native_code.h"
#include "recorder/syscalls/signals.h"
#include "recorder/syscalls/threads.h"

#include <stdlib.h>

THREAD_LOCAL struct addon_work addon_work;

void addons_prepare(void)
{
    if (has_native_rules())
        native_code_prepare();
}

static void run_addon(void (*function)(void *), void *argument)
{
    uint64_t outer = addon_work.call;
    if (on_tape()) {
        addon_work.call = ++addon_work.calls;
        signals_lend_stack();
        if (addon_work.on_call)
            addon_work.on_call();
    }
    bool was_computing = exclusive_begin(EVENT_ADDON);
    function(argument);
    exclusive_end(was_computing);
    addon_work.call = outer;
}

#define RUNS_ADDON(name)                                                                           \
    NODE_HOOK(void, name, void *argument)                                                          \
    {                                                                                              \
        run_addon(real_##name, argument);                                                          \
    }

RUNS_ADDON(load_addon)
RUNS_ADDON(call_addon)

// Node's own call of a job is inlined, so the job is wrapped as the addon hands it over.
struct addon_job {
    void (*execute)(void *env, void *data);
    void (*complete)(void *env, int status, void *data);
    void *data;
    struct origin origin;
};

static THREAD_LOCAL struct map jobs; // by napi_async_work

static void execute_job(void *env, void *context)
{
    const struct addon_job *job = context;
    bool was_computing = exclusive_begin(EVENT_ADDON);
    signals_lend_stack();
    thread_origin = job->origin;
    job->execute(env, job->data);
    thread_origin = (struct origin){0};
    exclusive_end(was_computing);
}

static void complete_job(void *env, int status, void *context)
{
    const struct addon_job *job = context;
    struct origin outer = thread_origin;
    thread_origin = job->origin;
    job->complete(env, status, job->data);
    thread_origin = outer;
}

NODE_HOOK(int, create_addon_work, void *env, void *resource, void *name,
          void (*execute)(void *, void *), void (*complete)(void *, int, void *), void *data,
          void **work)
{
    struct addon_job *job = execute ? malloc(sizeof *job) : NULL;
    if (!job)
        return real_create_addon_work(env, resource, name, execute, complete, data, work);
    if (on_tape() && tape_has_rules(2)) // so that a fault in the job can be traced to this call
        tape_turn(EVENT_ADDON);
    *job = (struct addon_job){
        .execute = execute, .complete = complete, .data = data, .origin = origin_of_event()};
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
