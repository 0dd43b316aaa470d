// Frames are as in RFC 9113, sections 4.1, 6.1, 6.2, 6.6 and 6.10.
#include "replayer/decoding/http2.h"

#include "base/memory.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { FRAME_HEADER_SIZE = 9, SETTING_SIZE = 6, PRIORITY_SIZE = 5, STREAM_ID_SIZE = 4 };
enum { LARGEST_TABLE = 1 << 20 };

struct http2_stream {
    nghttp2_hd_inflater *inflater; // NULL after an error
    struct buffer frame;           // the part of the current frame that has arrived
    size_t skipped;                // what is left of a client's fixed text
};

static size_t payload_size(const uint8_t *header)
{
    return (size_t)header[0] << 16 | (size_t)header[1] << 8 | header[2];
}

// A client begins with a fixed text, and a server with its settings.
struct http2_stream *http2_begin(const uint8_t *data, size_t size)
{
    static const uint8_t settings[] = {NGHTTP2_SETTINGS, 0, 0, 0, 0, 0};
    bool is_client = size >= NGHTTP2_CLIENT_MAGIC_LEN &&
                     !memcmp(data, NGHTTP2_CLIENT_MAGIC, NGHTTP2_CLIENT_MAGIC_LEN);
    if (!is_client && (size < FRAME_HEADER_SIZE || data[0] || payload_size(data) % SETTING_SIZE ||
                       memcmp(data + 3, settings, sizeof settings) != 0))
        return NULL;
    struct http2_stream *stream = allocate(sizeof *stream);
    stream->skipped = is_client ? NGHTTP2_CLIENT_MAGIC_LEN : 0;
    // The table's real limit was sent in the other direction, which may not be known.
    if (nghttp2_hd_inflate_new(&stream->inflater) != 0 ||
        nghttp2_hd_inflate_change_table_size(stream->inflater, LARGEST_TABLE) != 0)
        abort();
    return stream;
}

static uint32_t stream_id_at(const uint8_t *bytes)
{
    uint32_t id;
    memcpy(&id, bytes, sizeof id);
    return be32toh(id) & INT32_MAX;
}

static struct http2_frame frame_of(const struct buffer *bytes)
{
    struct http2_frame frame = {.type = bytes->data[3],
                                .flags = bytes->data[4],
                                .stream = stream_id_at(bytes->data + 5),
                                .data = bytes->data};
    size_t start = FRAME_HEADER_SIZE, padding = 0;
    bool may_be_padded = frame.type == NGHTTP2_DATA || frame.type == NGHTTP2_HEADERS ||
                         frame.type == NGHTTP2_PUSH_PROMISE;
    if (may_be_padded && frame.flags & NGHTTP2_FLAG_PADDED)
        padding = bytes->data[start++]; // a NUL follows even an empty payload
    if (frame.type == NGHTTP2_PUSH_PROMISE)
        start += STREAM_ID_SIZE;
    else if (frame.type == NGHTTP2_HEADERS && frame.flags & NGHTTP2_FLAG_PRIORITY)
        start += PRIORITY_SIZE;
    if (start + padding > bytes->size)
        return frame;
    frame.data += start;
    frame.size = bytes->size - start - padding;
    if (frame.type == NGHTTP2_PUSH_PROMISE)
        frame.promised = stream_id_at(frame.data - STREAM_ID_SIZE);
    return frame;
}

static bool inflate_headers(struct http2_stream *stream, const struct http2_frame *frame,
                            struct http2_visitor visitor)
{
    bool is_last = frame->flags & NGHTTP2_FLAG_END_HEADERS;
    for (size_t at = 0;;) {
        nghttp2_nv field;
        int flags = 0;
        ssize_t used = nghttp2_hd_inflate_hd2(stream->inflater, &field, &flags, frame->data + at,
                                              frame->size - at, is_last);
        if (used < 0)
            return false;
        at += (size_t)used;
        if (flags & NGHTTP2_HD_INFLATE_EMIT)
            visitor.field(visitor.context, frame, field);
        if (flags & NGHTTP2_HD_INFLATE_FINAL)
            nghttp2_hd_inflate_end_headers(stream->inflater);
        if (flags & NGHTTP2_HD_INFLATE_FINAL ||
            (!(flags & NGHTTP2_HD_INFLATE_EMIT) && at == frame->size))
            return true;
    }
}

static void take_frame(struct http2_stream *stream, struct http2_visitor visitor)
{
    struct http2_frame frame = frame_of(&stream->frame);
    if (http2_has_headers(&frame) && !inflate_headers(stream, &frame, visitor)) {
        nghttp2_hd_inflate_del(stream->inflater);
        stream->inflater = NULL;
    }
    visitor.frame(visitor.context, &frame);
    stream->frame.size = 0;
}

bool http2_take(struct http2_stream *stream, const uint8_t *data, size_t size,
                struct http2_visitor visitor)
{
    struct buffer *frame = &stream->frame;
    for (size_t part; stream->inflater && size; data += part, size -= part) {
        if (stream->skipped) {
            part = MIN(size, stream->skipped);
            stream->skipped -= part;
            continue;
        }
        size_t wanted =
            FRAME_HEADER_SIZE + (frame->size < FRAME_HEADER_SIZE ? 0 : payload_size(frame->data));
        part = MIN(size, wanted - frame->size);
        buffer_append(frame, data, part);
        if (frame->size >= FRAME_HEADER_SIZE &&
            frame->size == FRAME_HEADER_SIZE + payload_size(frame->data))
            take_frame(stream, visitor);
    }
    return stream->inflater;
}

void http2_free(struct http2_stream *stream)
{
    if (!stream)
        return;
    if (stream->inflater)
        nghttp2_hd_inflate_del(stream->inflater);
    free(stream->frame.data);
    free(stream);
}
