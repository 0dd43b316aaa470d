// HTTP requests, for the network thread: each passes the guards, and then gets a discovery document
// or becomes a WebSocket. A connection carries one request.
#pragma once

#include "server/web/discovery.h"

#include <libwebsockets.h>

void http_answer(struct lws *connection, const struct directory *directory);

// Whether the connection may become a WebSocket. If not, it has been told why.
bool http_allow_upgrade(struct lws *connection, const struct directory *directory,
                        const char *protocol);

void http_refuse(struct lws *connection, enum http_status status, const char *reason);

// The one that the request names, or NULL.
const struct target *http_target(struct lws *connection, const struct directory *directory);
