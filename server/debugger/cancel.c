#include "server/debugger/cancel.h"

#include "base/log.h"
#include "base/memory.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct cancel {
    pthread_mutex_t lock;
    int descriptor;
    int queued_requests;
    ARRAY(uint64_t) queued_leavings; // the clients, in the order in which they left
    uint64_t asker;
    int allowed; // how deeply
};

struct cancel *cancel_open(struct error *error)
{
    int descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (descriptor < 0) {
        fail_errno(error, "cannot make an eventfd");
        return NULL;
    }
    struct cancel *cancel = allocate(sizeof *cancel);
    *cancel = (struct cancel){.lock = PTHREAD_MUTEX_INITIALIZER, .descriptor = descriptor};
    return cancel;
}

void cancel_close(struct cancel *cancel)
{
    close(cancel->descriptor);
    free(cancel->queued_leavings.items);
    free(cancel);
}

int cancel_descriptor(const struct cancel *cancel)
{
    return cancel->descriptor;
}

static bool is_wanted(const struct cancel *cancel)
{
    ARRAY_EACH (client, &cancel->queued_leavings)
        if (*client == cancel->asker)
            return true;
    return cancel->queued_requests > 0;
}

bool cancel_is_wanted(struct cancel *cancel)
{
    pthread_mutex_lock(&cancel->lock);
    bool wanted = is_wanted(cancel);
    pthread_mutex_unlock(&cancel->lock);
    return wanted;
}

// Every change ends here, so that the descriptor follows it.
static void signal_and_unlock(struct cancel *cancel)
{
    if (cancel->allowed && is_wanted(cancel))
        cancel_raise(cancel);
    pthread_mutex_unlock(&cancel->lock);
}

void cancel_request_queued(struct cancel *cancel)
{
    pthread_mutex_lock(&cancel->lock);
    cancel->queued_requests++;
    signal_and_unlock(cancel);
}

void cancel_request_taken(struct cancel *cancel)
{
    pthread_mutex_lock(&cancel->lock);
    cancel->queued_requests--;
    signal_and_unlock(cancel);
}

void cancel_leaving_queued(struct cancel *cancel, uint64_t client)
{
    pthread_mutex_lock(&cancel->lock);
    ARRAY_PUSH(&cancel->queued_leavings, client);
    signal_and_unlock(cancel);
}

void cancel_leaving_taken(struct cancel *cancel)
{
    pthread_mutex_lock(&cancel->lock);
    ASSERT(cancel->queued_leavings.count > 0);
    ARRAY_REMOVE(&cancel->queued_leavings, cancel->queued_leavings.items);
    signal_and_unlock(cancel);
}

void cancel_set_asker(struct cancel *cancel, uint64_t client)
{
    pthread_mutex_lock(&cancel->lock);
    cancel->asker = client;
    signal_and_unlock(cancel);
}

void cancel_allow(struct cancel *cancel)
{
    pthread_mutex_lock(&cancel->lock);
    cancel->allowed++;
    signal_and_unlock(cancel);
}

bool cancel_forbid(struct cancel *cancel)
{
    pthread_mutex_lock(&cancel->lock);
    ASSERT(cancel->allowed > 0);
    cancel->allowed--;
    bool was_cancelled = eventfd_read(cancel->descriptor, &(eventfd_t){0}) == 0;
    signal_and_unlock(cancel);
    return was_cancelled;
}

void cancel_raise(struct cancel *cancel)
{
    eventfd_write(cancel->descriptor, 1);
}

void cancel_lower(struct cancel *cancel)
{
    pthread_mutex_lock(&cancel->lock);
    eventfd_read(cancel->descriptor, &(eventfd_t){0});
    signal_and_unlock(cancel);
}
