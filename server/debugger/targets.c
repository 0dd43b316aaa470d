// Opens the target of a thread through its runtime's table, and changes from one target to another.
#include "base/log.h"
#include "replayer/timeline/pool.h"
#include "server/debugger/state.h"

#include <stdlib.h>

static const struct process *find_process(const struct debugger *debugger, int id, int thread,
                                          struct error *error)
{
    const struct run *run = reader_run(debugger->options.recorded->reader);
    if (id < 1 || (size_t)id > run->processes.count) {
        fail_as(error, ERROR_INVALID, "this recording has no process %d", id);
        return NULL;
    }
    const struct process *process = &run->processes.items[id - 1];
    bool has_thread = !thread;
    ARRAY_EACH (worker, &process->workers)
        has_thread |= worker->thread == thread;
    if (has_thread)
        return process;
    fail_as(error, ERROR_INVALID, "process %d has no Worker on thread %d", id, thread);
    return NULL;
}

static struct timeline *open_timeline(const struct debugger *debugger,
                                      const struct process *process, int thread,
                                      struct error *error)
{
    struct timeline *shared = debugger->shared_timeline;
    if (shared && timeline_process(shared) == process && timeline_thread(shared) == thread)
        return timeline_share(shared);
    struct timeline_options options = {
        .purpose = TO_REPLAY,
        .has_first_pass = debugger->options.is_interactive,
        .memory = debugger->options.memory,
        .wake = debugger->options.wake,
        .context = debugger->options.context,
    };
    struct reader *reader = debugger->options.recorded->reader;
    struct timeline_pool *pool = debugger->options.timelines;
    return pool ? timeline_pool_take(pool, reader, process, thread, options, error)
                : timeline_open(reader, process, thread, options, error);
}

static void stop_planning(void *debugger)
{
    prefetch_stop(debugger);
}

struct target *debugger_open_target(struct debugger *debugger, int process_id, int thread,
                                    const struct stop_conditions *conditions, struct error *error)
{
    const struct process *process = find_process(debugger, process_id, thread, error);
    struct timeline *timeline = process ? open_timeline(debugger, process, thread, error) : NULL;
    if (!timeline)
        return NULL;
    const struct runtime_ops *runtime = runtime_of(process);
    LOG("debugger", "opened process %d, thread %d, of %s", process_id, thread, runtime->title);
    struct target *target = allocate(runtime->target->size);
    *target = (struct target){
        .runtime = runtime,
        .ops = runtime->target,
        .process = process,
        .thread = thread,
        .timeline = timeline,
        .recorded = debugger->options.recorded,
        .conditions = conditions,
        .interrupt = cancel_descriptor(debugger->cancel),
        .scripts = scripts_open(debugger->options.recorded, process_id),
        .failed_conditions.lock = PTHREAD_MUTEX_INITIALIZER,
        .context = debugger,
        .stop_planning = stop_planning,
        .on_printed = console_tell_printed,
    };
    target->ops->open(target);
    return target;
}

struct target *debugger_visit_target(struct debugger *debugger, int process, int thread,
                                     const struct stop_conditions *conditions, struct error *error)
{
    struct target *target = visited_take(debugger, process, thread);
    if (target) {
        target->conditions = conditions;
        if (target->ops->conditions_changed)
            target->ops->conditions_changed(target, CHANGED_IGNORING);
        return target;
    }
    if (!find_process(debugger, process, thread, error))
        return NULL;
    visited_make_room(debugger);
    return debugger_open_target(debugger, process, thread, conditions, error);
}

void debugger_free_stop(const struct target *target, struct stop *stop)
{
    if (!stop)
        return;
    ARRAY_FREE(&stop->breakpoints);
    free(stop->shortfall);
    target->ops->free_stop(stop);
}

void debugger_close_target(struct target *target)
{
    if (!target)
        return;
    debugger_free_stop(target, target->present);
    target->present = NULL;
    target->ops->close(target);
    failed_condition_list_free(&target->failed_conditions.list);
    console_close(&target->console);
    scripts_close(&target->scripts);
    timeline_close(target->timeline);
    free(target);
}

void debugger_change_target(struct debugger *debugger, struct target *target)
{
    breakpoints_leave_target(debugger);
    choices_leave_target(debugger);
    logpoints_forget(debugger);
    visited_keep(debugger, debugger->target);

    debugger->target = target;
    debugger->bookmark = timeline_bookmark(target->timeline);
    debugger->scripts_announced = 0;
    debugger->has_told_of_pass_error = false;
    ARRAY_EACH (client, &debugger->clients)
        client->knows_early_end = false;
    debugger->console_edition++;
    target->conditions = &debugger->conditions;
    conditions_end_change(debugger, CHANGED_IGNORING);
    TELL_CLIENTS(debugger, target_changed);
}
