// One layer of a connection. Its first bytes say whether it has TLS, HTTP/1 or HTTP/2, and anything
// else is passed over.
#pragma once

#include "replayer/network/connections.h"

struct layer *layer_open(struct connection *connection);
void layer_take(struct layer *layer, struct passage passage);

// The server will send no more.
void layer_end_responses(struct layer *layer, uint64_t event);
void layer_free(struct layer *layer); // NULL is fine
