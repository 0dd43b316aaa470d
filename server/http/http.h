// Handles the HTTP requests on the debugger's port, on the network thread. A request that passes
// the checks of guards.h gets a discovery document or a page, or becomes a WebSocket. A connection
// carries one request.
#pragma once

#include "server/http/discovery.h"
#include "server/http/exchange.h"

// Returns true if a page has been queued on `exchange`. Otherwise the whole response has been sent,
// and the caller hangs up.
bool http_answer(struct exchange *exchange, struct lws *connection,
                 const struct discovery *discovery, const struct listener_options *options);

// Returns whether the connection may become a WebSocket. If not, it has already been refused.
bool http_allow_upgrade(struct lws *connection, const struct discovery *discovery,
                        const char *protocol);

// Returns the target that the request's path names, or NULL.
const struct listed_target *http_target(struct lws *connection, const struct discovery *discovery);

// Returns false for the DevTools in the page too.
bool http_is_from_browsers_devtools(struct lws *connection);
