// Finds where a task was scheduled. Tasks are numbered as they are scheduled, and each checkpoint
// knows how far the numbers had come.
#include "replayer/node/search/state.h"

static bool was_scheduled(struct replica_status status, const void *context)
{
    const struct task *task = context;
    return node_status_of(status).scheduled[task->series % TASK_SERIES] >= task->number;
}

// Runs the copy to the block that schedules the task, and frees it. `*status` stays as it is if the
// task was scheduled before the copy's start.
static bool run_to_task(struct replica *copy, struct task task, bool from_its_block,
                        struct observer observer, struct replica_status *status,
                        struct error *error)
{
    struct message request = {.type = REQUEST_RUN_TO_TASK,
                              .size = from_its_block,
                              .task = {.series = task.series, .number = task.number}};
    bool fine = copy;
    if (copy && !was_scheduled(replica_status(copy), &task)) {
        fine = replica_run(copy, request, "", observer, error);
        if (fine)
            *status = replica_status(copy);
    }
    replica_free(copy);
    return fine;
}

bool tasks_find_scheduling(struct cursor *cursor, struct task task, struct position *position,
                           struct error *error)
{
    struct replica_status status = {0};
    *position = (struct position){0};
    if (!run_to_task(timeline_copy_before(cursor->timeline, was_scheduled, &task,
                                          cursor->client.interrupt, error),
                     task, false, (struct observer){0}, &status, error))
        return false;
    if (status.tick < cursor->start.moment.block)
        return true;
    for (struct moment next = {.block = status.tick};
         position->scheduled[task.series % TASK_SERIES] < task.number;
         next = moment_after(position->moment)) {
        if (!positions_first_from(cursor, next, position, error))
            return false;
        if (is_before(position->moment, next))
            return replica_fail_unexpected(OUTCOME_STOPPED, error);
    }
    return true;
}

struct listener {
    struct observer observer;
    bool has_answer, is_by_runner;
};

static void pass_on_caller(void *context, struct message response, const void *data)
{
    struct listener *listener = context;
    bool is_frame = response.type == RESPONSE_CALLER || response.type == RESPONSE_AWAITER;
    listener->is_by_runner |= response.type == RESPONSE_BY_RUNNER;
    listener->has_answer |= is_frame || listener->is_by_runner;
    if (is_frame)
        listener->observer.handle(listener->observer.context, response, data);
}

bool cursor_describe_task(struct cursor *cursor, struct task task, struct observer observer,
                          struct task *parent, struct error *error)
{
    struct listener listener = {.observer = observer};
    struct observer filter = {.handle = pass_on_caller, .context = &listener};
    struct replica_status status = {0};
    bool fine =
        run_to_task(timeline_copy_before(cursor->timeline, was_scheduled, &task,
                                         cursor->client.interrupt, error),
                    task, false, filter, &status, error) &&
        (listener.has_answer || !status.tick ||
         run_to_task(cursor_reach(cursor, status.tick, error), task, true, filter, &status, error));
    *parent = listener.is_by_runner ? (struct task){0} : node_status_of(status).origin;
    return fine;
}
