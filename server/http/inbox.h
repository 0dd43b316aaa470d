// The queue that carries connections, messages and disconnections from the network thread to the
// thread that handles them.
#pragma once

#include "server/http/listener.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/queue.h>

struct inbox {
    pthread_mutex_t lock;
    STAILQ_HEAD(, inbox_entry) entries;
    atomic_size_t bytes;
    sem_t waiting; // A signal handler may post to this, unlike a condition variable.
    atomic_bool shut_down;
};

void inbox_init(struct inbox *inbox);
void inbox_free(struct inbox *inbox);

// Returns whether `size` more bytes stay within INBOX_LIMIT.
bool inbox_has_room(const struct inbox *inbox, size_t size);

// Takes over the arrival's text. It never refuses, so that no disconnection is lost.
void inbox_put(struct inbox *inbox, struct arrival arrival);

struct arrival inbox_take(struct inbox *inbox);
void inbox_shut_down(struct inbox *inbox);
