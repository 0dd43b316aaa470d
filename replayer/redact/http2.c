// Frames are as in RFC 9113, sections 4.1, 6.2, 6.6 and 6.10.
#include "replayer/redact/http2.h"

#include <nghttp2/nghttp2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { FRAME_HEADER_SIZE = 9, SETTING_SIZE = 6, PRIORITY_SIZE = 5, STREAM_ID_SIZE = 4 };
enum { LARGEST_TABLE = 1 << 20, LARGEST_TEXT = 1 << 20 };

struct http2_stream {
    nghttp2_hd_inflater *inflater; // NULL after an error
    struct buffer frame;           // the part of the current frame that has arrived
    size_t skipped;                // what is left of a frame that has no headers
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
    // The table's real limit was sent in the other direction, which is not on the tape.
    if (nghttp2_hd_inflate_new(&stream->inflater) != 0 ||
        nghttp2_hd_inflate_change_table_size(stream->inflater, LARGEST_TABLE) != 0)
        abort();
    return stream;
}

static struct buffer block_of(const struct buffer *frame)
{
    uint8_t type = frame->data[3], flags = frame->data[4];
    size_t start = FRAME_HEADER_SIZE, padding = 0;
    if (type != NGHTTP2_CONTINUATION && flags & NGHTTP2_FLAG_PADDED)
        padding = frame->data[start++]; // a NUL follows even an empty payload
    if (type == NGHTTP2_PUSH_PROMISE)
        start += STREAM_ID_SIZE;
    else if (type == NGHTTP2_HEADERS && flags & NGHTTP2_FLAG_PRIORITY)
        start += PRIORITY_SIZE;
    if (start + padding > frame->size)
        return (struct buffer){.data = frame->data};
    return (struct buffer){.data = frame->data + start, .size = frame->size - start - padding};
}

static void add_line(struct buffer *text, nghttp2_nv field)
{
    buffer_append(text, field.name, field.namelen);
    buffer_append(text, ": ", 2);
    buffer_append(text, field.value, field.valuelen);
    buffer_append(text, "\r\n", 2);
}

static void take_headers(struct http2_stream *stream, http2_visitor *visit, void *context)
{
    struct buffer block = block_of(&stream->frame), text = {0};
    bool is_last = stream->frame.data[4] & NGHTTP2_FLAG_END_HEADERS;
    for (size_t at = 0; text.size < LARGEST_TEXT;) {
        nghttp2_nv field;
        int flags = 0;
        ssize_t used = nghttp2_hd_inflate_hd2(stream->inflater, &field, &flags, block.data + at,
                                              block.size - at, is_last);
        if (used < 0) {
            nghttp2_hd_inflate_del(stream->inflater);
            stream->inflater = NULL;
            break;
        }
        at += (size_t)used;
        if (flags & NGHTTP2_HD_INFLATE_EMIT)
            add_line(&text, field);
        if (flags & NGHTTP2_HD_INFLATE_FINAL)
            nghttp2_hd_inflate_end_headers(stream->inflater);
        if (flags & NGHTTP2_HD_INFLATE_FINAL ||
            (!(flags & NGHTTP2_HD_INFLATE_EMIT) && at == block.size))
            break;
    }
    if (text.size)
        visit(context, block, text);
    free(text.data);
}

static bool has_headers(const uint8_t *header)
{
    return header[3] == NGHTTP2_HEADERS || header[3] == NGHTTP2_PUSH_PROMISE ||
           header[3] == NGHTTP2_CONTINUATION;
}

void http2_take(struct http2_stream *stream, const uint8_t *data, size_t size, http2_visitor *visit,
                void *context)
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
        if (frame->size < FRAME_HEADER_SIZE)
            continue;
        if (!has_headers(frame->data))
            stream->skipped = payload_size(frame->data);
        else if (frame->size == FRAME_HEADER_SIZE + payload_size(frame->data))
            take_headers(stream, visit, context);
        else
            continue;
        frame->size = 0;
    }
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
