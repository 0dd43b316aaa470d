// Checks each request's access, and passes it to its handler. docs/library.md lists the routes.
#pragma once

#include "server/library/replays.h"

void route_request(struct exchange *exchange, const char *path);

// Returns the replay that a WebSocket asks for, or refuses the connection and returns NULL.
struct replay *route_websocket(struct lws *connection);
