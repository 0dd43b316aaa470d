// The connected WebSockets and editors, each with its queue of outgoing messages. Any thread may
// queue a message; all else belongs to the network thread.
#pragma once

#include "server/http/framing.h"

#include <libwebsockets.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/queue.h>

// A client lives in the memory that libwebsockets keeps for each connection, which starts zeroed.
struct client {
    uint64_t id;
    size_t target;
    struct lws *connection;
    bool is_browsers_devtools;
    bool is_editor;
    struct framing incoming; // the pieces of a message so far

    // The lock of `struct clients` guards the rest.
    LIST_ENTRY(client) link;
    STAILQ_HEAD(, outgoing) outbox;
    size_t outbox_bytes;
    bool overflowed;
};

struct clients {
    pthread_mutex_t lock;
    LIST_HEAD(, client) all;
    size_t count;
    uint64_t last_id;
};

void clients_add(struct clients *clients, struct client *client, struct lws *connection);
void clients_remove(struct clients *clients, struct client *client);

// Returns whether the network thread has to be woken, to call clients_wake(). An empty message
// ends the connection.
bool clients_queue(struct clients *clients, uint64_t id, const char *text, size_t size);

// Asks to write to each client that has messages, and drops each that has too many.
void clients_wake(struct clients *clients);

// Sends what the connection will take now. Returns false if it is broken.
bool clients_flush(struct clients *clients, struct client *client);
