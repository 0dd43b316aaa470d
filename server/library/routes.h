// What each request to the library means, and who may make it. docs/library.md lists the routes.
#pragma once

#include "server/library/replays.h"

void route_request(struct exchange *exchange, const char *path);

// The replay that a WebSocket asks for. If there is none for it, it has been told why.
struct replay *route_websocket(struct lws *connection);
