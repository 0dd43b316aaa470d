// What the parts of a running library share.
#pragma once

#include "base/clock.h"
#include "server/http/exchange.h"
#include "server/library/library.h"
#include "server/library/storage.h"

#include <libwebsockets.h>
#include <sys/queue.h>

struct library {
    const struct library_options *options;
    struct lws_vhost *vhost;
    int port;
    struct storage storage;
    int uploads, checks;            // how many are in progress
    TAILQ_HEAD(, upload) unchecked; // uploads that have arrived, and wait for a check
    LIST_HEAD(, replay) replays;
    struct child *searcher;
    int64_t last_searched;   // the number of the recording that was last given to `searcher`
    int64_t expires_from_ms; // after an error, no recording expires before this time
};

static inline struct library *library_of(struct lws *connection)
{
    return lws_context_user(lws_get_context(connection));
}

// Logs an error that is the server's own fault, responds with it, and returns false.
bool library_respond_internal_error(struct exchange *exchange, const struct error *error);

// The protocols, by which libwebsockets chooses the callback for a connection.
#define CHILD_PROTOCOL "child"
#define TUNNEL_PROTOCOL "tunnel"
