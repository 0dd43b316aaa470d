// Joins a browser's connection to a replay's. Neither side is read faster than the other takes it,
// and when one closes the other does too, once it has been given the rest.
#pragma once

#include "server/library/replays.h"

// Passes on the replay's whole response for one of its documents.
bool tunnel_document(struct lws *browser, struct replay *replay, const char *name);

// Passes messages both ways, for a WebSocket that has just been established.
bool tunnel_websocket(struct lws *browser, struct replay *replay);

bool tunnel_has_connection(struct lws *connection);

// This is the libwebsockets callback for both ends.
int tunnel_on_event(struct lws *connection, enum lws_callback_reasons reason, void *user,
                    void *data, size_t size);
