// Reads the headers of HTTP/2, which are compressed even where the body is not.
#pragma once

#include "base/memory.h"

#include <stdbool.h>

struct http2_stream;

// Takes the first bytes of one direction of a connection. Returns NULL unless they are HTTP/2.
struct http2_stream *http2_begin(const uint8_t *data, size_t size);

// Gets a frame's compressed headers in `block`, and the same headers as lines of HTTP/1 in `text`.
typedef void http2_visitor(void *context, struct buffer block, struct buffer text);

void http2_take(struct http2_stream *stream, const uint8_t *data, size_t size, http2_visitor *visit,
                void *context);
void http2_free(struct http2_stream *stream);
