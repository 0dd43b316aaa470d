#include "server/http/inbox.h"

#include "base/memory.h"
#include "server/http/quotas.h"

#include <stdlib.h>

struct inbox_entry {
    STAILQ_ENTRY(inbox_entry) link;
    struct arrival arrival;
};

void inbox_init(struct inbox *inbox)
{
    *inbox = (struct inbox){.lock = PTHREAD_MUTEX_INITIALIZER};
    STAILQ_INIT(&inbox->entries);
    sem_init(&inbox->waiting, 0, 0);
}

static struct arrival remove_first(struct inbox *inbox)
{
    pthread_mutex_lock(&inbox->lock);
    struct inbox_entry *entry = STAILQ_FIRST(&inbox->entries);
    STAILQ_REMOVE_HEAD(&inbox->entries, link);
    pthread_mutex_unlock(&inbox->lock);

    struct arrival arrival = entry->arrival;
    inbox->bytes -= sizeof *entry + arrival.size;
    free(entry);
    return arrival;
}

void inbox_free(struct inbox *inbox)
{
    while (!STAILQ_EMPTY(&inbox->entries))
        free(remove_first(inbox).text);
    sem_destroy(&inbox->waiting);
}

bool inbox_has_room(const struct inbox *inbox, size_t size)
{
    return inbox->bytes + size <= INBOX_LIMIT;
}

void inbox_put(struct inbox *inbox, struct arrival arrival)
{
    struct inbox_entry *entry = allocate(sizeof *entry);
    entry->arrival = arrival;
    inbox->bytes += sizeof *entry + arrival.size;

    pthread_mutex_lock(&inbox->lock);
    STAILQ_INSERT_TAIL(&inbox->entries, entry, link);
    pthread_mutex_unlock(&inbox->lock);
    sem_post(&inbox->waiting);
}

struct arrival inbox_take(struct inbox *inbox)
{
    while (!inbox->shut_down)
        if (sem_wait(&inbox->waiting) == 0 && !inbox->shut_down)
            return remove_first(inbox);
    return (struct arrival){.type = ARRIVAL_SHUTDOWN};
}

void inbox_shut_down(struct inbox *inbox)
{
    inbox->shut_down = true;
    sem_post(&inbox->waiting);
}
