// The debugger's two ports. One speaks HTTP and WebSockets, for CDP and the timeline page. The
// other speaks DAP, for editors.
//
// Call listener_open(), and then listener_take() in a loop: it gives each connection, whole message
// and disconnection in order. Reply with listener_send(). The network runs on a thread of its own,
// so the thread that takes the messages may block for as long as a move lasts.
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
    int port, editor_port;   // 0 picks a free port; `editor_port` may also be USUAL_PORT
    int editor;              // a socket to take over, with an editor already connected; or 0
    const text_list *titles; // one for each target, shown by chrome://inspect
    const char *browser;     // in /json/version

    // The callbacks below run on the network thread, and must not block.

    // These two are told of a message, or of the end of a connection, before it is queued. `target`
    // is the index of the client's target in `titles`, and is 0 for an editor. Either may be NULL.
    void (*on_message)(void *context, uint64_t client, size_t target, const char *text,
                       size_t size);
    void (*on_leaving)(void *context, uint64_t client, size_t target);
    void *context;

    // Looks up a page. `path` is what follows "/ID/", where ID is the first target's.
    enum page_state (*find_page)(void *page_context, const char *path, struct page *page);
    void *page_context;

    // This is told why a connection from another user was refused.
    void (*on_refusal)(const char *text);
};

enum arrival_type {
    ARRIVAL_CONNECTED,
    ARRIVAL_MESSAGE,
    ARRIVAL_DISCONNECTED,
    ARRIVAL_WAKE,
    ARRIVAL_SHUTDOWN
};

struct arrival {
    enum arrival_type type;
    uint64_t client; // counts from 1, and is never reused
    char *text;      // a message's text, which ends in a NUL; the caller frees it
    size_t size;
    size_t target; // the index of the target that the client connected to
    bool is_editor, is_browsers_devtools;
};

// The network thread starts with all signals blocked.
struct listener *listener_open(const struct listener_options *options, struct error *error);
void listener_close(struct listener *listener);

// Returns the first target's "HOST:PORT/ID", to follow "ws://".
const char *listener_address(const struct listener *listener);
const char *listener_editor_address(const struct listener *listener); // "HOST:PORT"

// Returns whether the host is not loopback, in which case anyone may connect.
bool listener_is_exposed(const struct listener *listener);

// Waits for the next arrival, which is ARRIVAL_SHUTDOWN if the network has failed.
struct arrival listener_take(struct listener *listener);

// Returns whether no arrival is waiting.
bool listener_is_idle(struct listener *listener);

// Wakes listener_take() with an arrival that only names a target. Any thread may call it.
void listener_wake(struct listener *listener, size_t target);

// Copies and queues a message, or drops it if the client has gone. Any thread may call it.
void listener_send(struct listener *listener, uint64_t client, const char *text, size_t size);

// Closes a connection once all that is queued for it has been sent.
void listener_hang_up(struct listener *listener, uint64_t client);
