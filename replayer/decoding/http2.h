// Reads the frames of one direction of an HTTP/2 connection, and has nghttp2 unpack their headers.
#pragma once

#include <nghttp2/nghttp2.h>
#include <stdbool.h>

struct http2_stream;

// Takes the first bytes of one direction of a connection. Returns NULL unless they are HTTP/2.
struct http2_stream *http2_begin(const uint8_t *data, size_t size);

struct http2_frame {
    uint8_t type, flags;
    uint32_t stream, promised; // the second is for PUSH_PROMISE
    const uint8_t *data;       // the payload, without padding, a priority or the promised stream
    size_t size;
};

static inline bool http2_has_headers(const struct http2_frame *frame)
{
    return frame->type == NGHTTP2_HEADERS || frame->type == NGHTTP2_PUSH_PROMISE ||
           frame->type == NGHTTP2_CONTINUATION;
}

// It gets each header that a frame completes, and then the frame.
struct http2_visitor {
    void (*field)(void *context, const struct http2_frame *frame, nghttp2_nv field);
    void (*frame)(void *context, const struct http2_frame *frame);
    void *context;
};

// Returns false once headers could not be unpacked, since no later ones can be.
bool http2_take(struct http2_stream *stream, const uint8_t *data, size_t size,
                struct http2_visitor visitor);
void http2_free(struct http2_stream *stream);
