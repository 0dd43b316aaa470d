// What the parts of a running library share.
#pragma once

#include "server/library/holdings.h"
#include "server/library/library.h"

#include <libwebsockets.h>
#include <sys/queue.h>
#include <time.h>

struct library {
    const struct library_options *options;
    struct lws_vhost *vhost;
    int port;
    struct holdings holdings;
    int uploads, checks;            // going on
    TAILQ_HEAD(, upload) unchecked; // whole, and waiting for their turn
    LIST_HEAD(, replay) replays;
    struct child *searcher;
    int64_t last_searched;   // the number of the recording that it has, or had last
    int64_t expires_from_ms; // put off after a fault
};

static inline struct library *library_of(struct lws *connection)
{
    return lws_context_user(lws_get_context(connection));
}

// What a callback tells libwebsockets to do with the connection.
enum { HANG_UP = -1, CARRY_ON = 0 };

// The protocols, by which libwebsockets chooses the callback for a connection.
#define CHILD_PROTOCOL "child"
#define TUNNEL_PROTOCOL "tunnel"

static inline int64_t steady_ms(void)
{
    return lws_now_usecs() / LWS_US_PER_MS;
}

static inline int64_t epoch_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}
