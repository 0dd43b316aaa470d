// Reads both directions of HTTP/1 with llhttp, and pairs each response with its request.
#pragma once

#include "replayer/network/connections.h"

struct http1_reader *http1_reader_open(struct connection *connection, bool is_secure);

// After any but the first, the reader takes no more.
enum http1_progress {
    HTTP1_GOES_ON,
    HTTP1_IS_NOT_HTTP,
    HTTP1_TUNNELS,
    HTTP1_BECOMES_HTTP2, // in which the response to `*upgraded` comes
    HTTP1_BECOMES_OTHER, // such as a WebSocket
};

// What is left of the passage afterwards belongs to the next protocol.
enum http1_progress http1_reader_take(struct http1_reader *reader, struct passage *passage,
                                      struct draft **upgraded);

// The server will send no more, which ends a response that states no length.
void http1_reader_end_responses(struct http1_reader *reader, uint64_t event);
void http1_reader_free(struct http1_reader *reader); // NULL is fine
