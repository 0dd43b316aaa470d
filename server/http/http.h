// HTTP requests, for the network thread: each passes the guards, and then gets a discovery document
// or a page, or becomes a WebSocket. A connection carries one request.
#pragma once

#include "server/http/discovery.h"

#include <libwebsockets.h>

// Gives what is left to send when the connection is writable. The second is false when it is over.
struct page http_answer(struct lws *connection, const struct directory *directory,
                        const struct listener_options *options);
bool http_send_more(struct lws *connection, struct page *unsent);

// Whether the connection may become a WebSocket. If not, it has been told why.
bool http_allow_upgrade(struct lws *connection, const struct directory *directory,
                        const char *protocol);

void http_refuse(struct lws *connection, enum http_status status, const char *reason);

// The one that the request names, or NULL.
const struct target *http_target(struct lws *connection, const struct directory *directory);
