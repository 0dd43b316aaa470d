// The list of clients, and how they hear of long work.
#include "base/log.h"
#include "base/threads.h"
#include "server/debugger/state.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { PROGRESS_INTERVAL_MS = 100 };

struct client *debugger_client(const struct debugger *debugger, uint64_t id)
{
    struct client *found = NULL;
    ARRAY_EACH (client, &debugger->clients)
        if (client->id == id)
            found = client;
    ASSERT(found);
    return found;
}

void debugger_add_client(struct debugger *debugger, uint64_t id, const struct client_ops *ops,
                         void *context)
{
    prefetch_stop(debugger); // the conditions may point into the list, which is about to move
    ARRAY_PUSH(&debugger->clients, (struct client){.id = id, .ops = ops, .context = context});
    choices_combine(debugger);
}

void debugger_remove_client(struct debugger *debugger, uint64_t id)
{
    prefetch_stop(debugger);
    debugger_reset_client(debugger, id);
    ARRAY_REMOVE(&debugger->clients, debugger_client(debugger, id));
    choices_combine(debugger);
    if (debugger->clients.count)
        return;
    debugger->is_backward = false;
    debugger_set_async_depth(debugger, 0);
}

void debugger_show_progress(struct debugger *debugger, uint64_t id, bool shows)
{
    debugger_client(debugger, id)->shows_progress = shows;
}

// The clients cannot change meanwhile, since the thread that adds them is the one at work.
static void *report_progress(void *context)
{
    const struct debugger *debugger = context;
    struct target *target = debugger->work.target;
    struct pollfd done = {.fd = debugger->work.done, .events = POLLIN};
    bool has_reported = false;
    while (!poll(&done, 1, PROGRESS_INTERVAL_MS)) {
        has_reported = true;
        struct point point = {.process = target->process->id,
                              .thread = target->thread,
                              .event = target->ops->progress(target)};
        ARRAY_EACH (client, &debugger->clients)
            if (client->shows_progress)
                client->ops->progress(client->context, point);
    }
    ARRAY_EACH (client, &debugger->clients)
        if (has_reported && client->shows_progress && client->ops->idle)
            client->ops->idle(client->context);
    return NULL;
}

void debugger_begin_work_on(struct debugger *debugger, struct target *target)
{
    struct work *work = &debugger->work;
    cancel_allow(debugger->cancel);
    if (work->depth++)
        return;
    bool is_watched = false;
    ARRAY_EACH (client, &debugger->clients)
        is_watched |= client->shows_progress;
    work->target = target;
    work->done = is_watched ? eventfd(0, EFD_CLOEXEC) : -1;
    if (work->done >= 0)
        work->thread = start_thread(report_progress, debugger);
}

void debugger_begin_work(struct debugger *debugger)
{
    prefetch_stop(debugger);
    debugger_begin_work_on(debugger, debugger->target);
}

bool debugger_end_work(struct debugger *debugger)
{
    struct work *work = &debugger->work;
    ASSERT(work->depth > 0);
    work->depth--;
    if (!work->depth && work->done >= 0) {
        eventfd_write(work->done, 1);
        pthread_join(work->thread, NULL);
        close(work->done);
    }
    return cancel_forbid(debugger->cancel);
}
