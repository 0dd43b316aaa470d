// The server's ports. One has HTTP and WebSockets: discovery under /json, pages, and the Host and
// Origin guards. The other has editors. Both give and take whole messages. The network runs on a
// thread of its own, so that the thread which takes the messages may block for as long as a move
// lasts.
#pragma once

#include "base/error.h"
#include "server/http/page.h"
#include "store/recording.h"

#include <stddef.h>
#include <stdint.h>

struct listener;

enum page_state { PAGE_MISSING, PAGE_NOT_YET, PAGE_READY };

struct listener_options {
    const char *host;        // an IP address or a name of this machine
    int port, editor_port;   // 0 picks a free one; the second may be USUAL_PORT
    int editor;              // a socket with an editor on it, which is taken over; or 0
    const text_list *titles; // one for each target, shown by chrome://inspect
    const char *browser;     // in /json/version

    // The callbacks below run on the network thread, and must not block.

    // These two are told of a message, or of the end of a connection, before it is queued. `target`
    // is the index of the client's target in `titles`, and is 0 for an editor. Either may be NULL.
    void (*on_message)(void *context, uint64_t client, size_t target, const char *text,
                       size_t size);
    void (*on_leaving)(void *context, uint64_t client, size_t target);
    void *context;

    // `path` is what follows "/ID/", where ID is the first target's.
    enum page_state (*find_page)(void *page_context, const char *path, struct page *page);
    void *page_context;

    void (*on_refusal)(const char *text); // of another user's connection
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
    bool is_editor;
};

// The network thread starts with all signals blocked.
struct listener *listener_open(const struct listener_options *options, struct error *error);
void listener_close(struct listener *listener);

// The first target's "HOST:PORT/ID", to follow "ws://".
const char *listener_address(const struct listener *listener);
const char *listener_editor_address(const struct listener *listener); // "HOST:PORT"

// Whether the host is not loopback, so that connections are taken from anyone.
bool listener_is_exposed(const struct listener *listener);

// Waits for what comes next, which is ARRIVAL_SHUTDOWN if the network has failed.
struct arrival listener_take(struct listener *listener);

bool listener_is_idle(struct listener *listener); // nothing waits to be taken

// Queues an arrival that only names a target. Safe on any thread.
void listener_nudge(struct listener *listener, size_t target);

// Copies and queues a message. One for a client that has gone is dropped. Safe on any thread.
void listener_send(struct listener *listener, uint64_t client, const char *text, size_t size);

// Closes a connection once all that is queued for it has been sent.
void listener_hang_up(struct listener *listener, uint64_t client);
