// Follows the streams of an HTTP/2 connection, each of which is one exchange.
#pragma once

#include "replayer/network/connections.h"

// `upgraded` is the request of HTTP/1 that has become stream 1, or NULL.
struct http2_reader *http2_reader_open(struct connection *connection, bool is_secure,
                                       struct draft *upgraded);
void http2_reader_take(struct http2_reader *reader, struct passage passage);
void http2_reader_free(struct http2_reader *reader); // NULL is fine
