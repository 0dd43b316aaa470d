#include "replayer/redact/streams.h"

#include "replayer/decoding/http2.h"

#include <stdlib.h>

enum { LARGEST_HEADERS = 1 << 20 };

struct walk {
    const echo_list *echoes;
    const tls_key_list *keys;
    struct stream_visitor visitor;
};

struct stream {
    struct walk *walk;
    struct inputs *inputs;
    const struct input *input;

    // These are about its plain text.
    struct joiner joiner;
    bool is_echo, has_text;
    struct http2_stream *http2; // or NULL
    struct buffer headers;      // of its current frame, as lines of HTTP/1

    struct tls_stream tls;
    // A stream is lost once a record could not be opened, since no later one can be.
    bool is_tls, is_lost;
    uint64_t record_began;
    bool record_is_echo;
};

static void take_content(void *context, struct content content)
{
    const struct stream *stream = context;
    stream->walk->visitor.content(stream->walk->visitor.context, content, stream->is_echo);
}

static void add_header(void *context, const struct http2_frame *frame, nghttp2_nv field)
{
    (void)frame;
    struct buffer *text = &((struct stream *)context)->headers;
    if (text->size >= LARGEST_HEADERS)
        return;
    buffer_append(text, field.name, field.namelen);
    buffer_append(text, ": ", 2);
    buffer_append(text, field.value, field.valuelen);
    buffer_append(text, "\r\n", 2);
}

static void take_frame(void *context, const struct http2_frame *frame)
{
    struct stream *stream = context;
    const struct stream_visitor *visitor = &stream->walk->visitor;
    struct buffer block = {.data = (uint8_t *)frame->data, .size = frame->size};
    if (stream->headers.size)
        visitor->headers(visitor->context, stream->input->process, block, stream->headers,
                         stream->is_echo);
    stream->headers.size = 0;
}

static void finish_content(struct stream *stream)
{
    joiner_finish(&stream->joiner, stream->inputs, stream->input,
                  (struct content_taker){.take = take_content, .context = stream});
}

static void take_text(struct stream *stream, struct input_piece piece, bool is_echo)
{
    const struct stream_visitor *visitor = &stream->walk->visitor;
    if (is_echo != stream->is_echo)
        finish_content(stream);
    stream->is_echo = is_echo;
    if (stream->input->is_stream && visitor->headers && !stream->has_text)
        stream->http2 = http2_begin(piece.data, piece.size);
    stream->has_text = true;
    if (stream->http2)
        http2_take(
            stream->http2, piece.data, piece.size,
            (struct http2_visitor){.field = add_header, .frame = take_frame, .context = stream});
    if (visitor->content)
        joiner_add(&stream->joiner, stream->inputs, stream->input, piece,
                   (struct content_taker){.take = take_content, .context = stream});
}

static void take_record(struct stream *stream, enum tls_progress progress,
                        struct tls_record *record)
{
    const struct stream_visitor *visitor = &stream->walk->visitor;
    if (progress == TLS_OPENED && record->text.size) {
        take_text(stream,
                  (struct input_piece){.size = record->text.size, .data = record->text.data},
                  stream->record_is_echo);
        if (visitor->record)
            visitor->record(visitor->context, record);
    } else if (progress == TLS_UNREADABLE && !stream->record_is_echo) {
        stream->is_lost = true;
        if (visitor->unreadable)
            visitor->unreadable(visitor->context, stream->input->process, stream->record_began);
    }
    tls_record_free(record);
}

// TLS may begin at any read, as after STARTTLS or a proxy's answer to CONNECT.
static void take_bytes(struct stream *stream, struct input_piece piece, bool is_echo)
{
    if (!stream->is_tls && stream->input->is_stream && tls_may_begin(piece.data, piece.size)) {
        stream->is_tls = true;
        stream->has_text = stream->http2;
    }
    while (stream->is_tls && !stream->is_lost && piece.size) {
        if (!stream->tls.partial.size) {
            stream->record_began = piece.sequence;
            stream->record_is_echo = true;
        }
        stream->record_is_echo &= is_echo;
        struct tls_record record = {0};
        enum tls_progress progress =
            tls_take(&stream->tls, stream->walk->keys, &piece.data, &piece.size, &record);
        take_record(stream, progress, &record);
        if (progress != TLS_IS_NO_RECORD)
            continue;
        struct buffer *head = &stream->tls.partial;
        take_text(stream, (struct input_piece){.size = head->size, .data = head->data}, is_echo);
        head->size = 0;
        stream->is_tls = false;
    }
    if (piece.size)
        take_text(stream, piece, is_echo);
}

static struct input_piece part_of(struct input_piece piece, size_t offset, size_t size)
{
    return (struct input_piece){
        .sequence = piece.sequence, .size = size, .data = piece.data + offset};
}

static void take_piece(void *context, struct inputs *inputs, struct input *input,
                       struct input_piece piece)
{
    struct walk *walk = context;
    if (walk->visitor.skips_files && !input->is_stream)
        return;
    if (!input->state) {
        input->state = allocate(sizeof(struct stream));
        *(struct stream *)input->state =
            (struct stream){.walk = walk, .inputs = inputs, .input = input};
    }
    struct stream *stream = input->state;
    struct echo *echo = NULL;
    size_t count = piece.is_first ? echoes_of_read(walk->echoes, piece.sequence, &echo) : 0;
    if (!count && !input->is_stream) {
        take_text(stream, piece, false);
        return;
    }
    // The joiner's unloaded blob goes first, since loading it later would overwrite this piece.
    if (stream->joiner.unloaded.size)
        finish_content(stream);
    input_piece_load(inputs, &piece);
    size_t done = 0;
    for (; count && echo->offset + echo->size <= piece.size; count--, echo++) {
        if (done < echo->offset)
            take_bytes(stream, part_of(piece, done, echo->offset - done), false);
        take_bytes(stream, part_of(piece, echo->offset, echo->size), !echo->is_distrusted);
        done = echo->offset + echo->size;
    }
    if (done < piece.size)
        take_bytes(stream, part_of(piece, done, piece.size - done), false);
}

static void take_end(void *context, struct inputs *inputs, struct input *input)
{
    (void)inputs;
    const struct walk *walk = context;
    struct stream *stream = input->state;
    if (!stream)
        return;
    finish_content(stream);
    struct buffer partial = stream->tls.partial;
    if (partial.size > TLS_HEADER_SIZE && stream->tls.has_cipher && walk->visitor.fragment)
        walk->visitor.fragment(walk->visitor.context, partial);
    free(partial.data);
    http2_free(stream->http2);
    free(stream->headers.data);
    free(stream);
}

bool streams_read(struct reader *reader, const echo_list *echoes, const tls_key_list *keys,
                  struct stream_visitor visitor, struct error *error)
{
    struct walk walk = {.echoes = echoes, .keys = keys, .visitor = visitor};
    return inputs_read(
        reader, (struct input_observer){.context = &walk, .piece = take_piece, .end = take_end},
        error);
}
