// HTTP requests, for the network thread: each passes the guards, and then gets a discovery document
// or a page, or becomes a WebSocket. A connection carries one request.
#pragma once

#include "server/http/discovery.h"
#include "server/http/exchange.h"

// Returns true if a page has been queued on `exchange`. Otherwise the whole response has been sent,
// and the caller hangs up.
bool http_answer(struct exchange *exchange, struct lws *connection,
                 const struct directory *directory, const struct listener_options *options);

// Whether the connection may become a WebSocket. If not, it has been told why.
bool http_allow_upgrade(struct lws *connection, const struct directory *directory,
                        const char *protocol);

// The one that the request names, or NULL.
const struct target *http_target(struct lws *connection, const struct directory *directory);
