// Reads the headers of HTTP/2, which are compressed even where the body is not.
#pragma once

#include "base/memory.h"

#include <stdbool.h>

struct http2_stream;

// NULL unless those first bytes of one direction of a connection are HTTP/2.
struct http2_stream *http2_begin(const uint8_t *data, size_t size);

// Gets the bytes of a frame that hold headers, and the same as a line of HTTP/1 for each.
typedef void http2_visitor(void *context, struct buffer block, struct buffer text);

void http2_take(struct http2_stream *stream, const uint8_t *data, size_t size, http2_visitor *visit,
                void *context);
void http2_free(struct http2_stream *stream);
