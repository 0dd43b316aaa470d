// Tasks are numbered as they are scheduled, and each checkpoint knows how far the numbers had come.
#include "replayer/node/search/scouts.h"

static bool was_scheduled(struct replica_status place, const void *context)
{
    const struct task *task = context;
    return node_status_of(place).scheduled[task->series % TASK_SERIES] >= task->number;
}

// Frees `scout`. `*place` stays as it is if the task was scheduled before the scout's start.
static bool run_to_task(struct replica *scout, struct task task, bool from_its_block,
                        struct observer observer, struct replica_status *place, struct error *error)
{
    struct message request = {.type = REQUEST_RUN_TO_TASK,
                              .size = from_its_block,
                              .task = {.series = task.series, .number = task.number}};
    bool fine = scout;
    if (scout && !was_scheduled(replica_status(scout), &task) &&
        (fine = replica_run(scout, request, "", observer, error)))
        *place = replica_status(scout);
    replica_free(scout);
    return fine;
}

bool find_scheduling(struct cursor *cursor, struct task task, struct position *position,
                     struct error *error)
{
    struct replica_status place = {0};
    *position = (struct position){0};
    if (!run_to_task(timeline_copy_before(cursor->timeline, was_scheduled, &task,
                                          cursor->client.interrupt, error),
                     task, false, (struct observer){0}, &place, error))
        return false;
    if (place.tick < cursor->start.moment.block)
        return true;
    for (struct moment next = {place.tick, 0};
         position->scheduled[task.series % TASK_SERIES] < task.number;
         next = (struct moment){position->moment.block, position->moment.index + 1}) {
        if (!position_from(cursor, next, position, error))
            return false;
        if (is_before(position->moment, next))
            return replica_fail_unexpected(OUTCOME_STOPPED, error);
    }
    return true;
}

struct listener {
    struct observer observer;
    bool heard;
};

static void pass_on_caller(void *context, struct message response, const void *data)
{
    struct listener *listener = context;
    if (response.type != RESPONSE_CALLER)
        return;
    listener->heard = true;
    listener->observer.handle(listener->observer.context, response, data);
}

bool cursor_describe_task(struct cursor *cursor, struct task task, struct observer observer,
                          struct task *parent, struct error *error)
{
    struct listener listener = {observer};
    struct observer hearing = {pass_on_caller, &listener};
    struct replica_status place = {0};
    bool fine =
        run_to_task(timeline_copy_before(cursor->timeline, was_scheduled, &task,
                                         cursor->client.interrupt, error),
                    task, false, hearing, &place, error) &&
        (listener.heard || !place.tick ||
         run_to_task(cursor_reach(cursor, place.tick, error), task, true, hearing, &place, error));
    *parent = node_status_of(place).origin;
    return fine;
}
