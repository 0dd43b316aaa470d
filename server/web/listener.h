// The debugger's HTTP and WebSocket endpoint: discovery under /json, the Host and Origin guards,
// and whole text messages in both directions. The network runs on a thread of its own, so that the
// thread which takes the messages may block for as long as a move lasts.
#pragma once

#include "store/error.h"
#include "store/recording.h"

#include <stddef.h>
#include <stdint.h>

struct listener;

struct listener_options {
    const char *host;        // an IP address or a name of this machine
    int port;                // 0 picks a free one
    const text_list *titles; // one for each target, shown by chrome://inspect
    const char *browser;     // in /json/version

    // Sees each message on the network thread, before it is queued. It must not block.
    void (*preview)(void *context, const char *text, size_t size);
    void *context;
};

enum arrival_type {
    ARRIVAL_CONNECTED,
    ARRIVAL_MESSAGE,
    ARRIVAL_DISCONNECTED,
    ARRIVAL_NUDGE,
    ARRIVAL_SHUTDOWN
};

struct arrival {
    enum arrival_type type;
    uint64_t client; // from 1; never used again
    char *text;      // of a message, with a NUL after it; the taker frees it
    size_t size;
    size_t target; // that the client connected to
};

// The network thread starts with all signals blocked.
struct listener *listener_open(const struct listener_options *options, struct error *error);
void listener_close(struct listener *listener);

// The first target's "HOST:PORT/ID", to follow "ws://".
const char *listener_address(const struct listener *listener);

// Waits for what comes next, which is ARRIVAL_SHUTDOWN if the network has failed.
struct arrival listener_take(struct listener *listener);

bool listener_is_idle(struct listener *listener); // nothing waits to be taken

// Queues an arrival that only names a target. Safe on any thread.
void listener_nudge(struct listener *listener, size_t target);

// Copies and queues a message. One for a client that has gone is dropped. Safe on any thread.
void listener_send(struct listener *listener, uint64_t client, const char *text, size_t size);
