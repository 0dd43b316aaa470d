// Streams are as in RFC 9113, sections 5.1 and 8.
#include "replayer/network/http2.h"

#include "base/hash_map.h"
#include "replayer/decoding/http2.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

// A peer sends one or two, and each costs a pass over all streams.
enum { MOST_GOAWAYS = 16 };

struct side {
    struct http2_stream *frames; // NULL until its first bytes show that it is HTTP/2
    struct buffer first_bytes;
    bool is_broken;

    // These are about the current block of headers, which may take several frames.
    bool is_in_block, ends_stream;
    struct draft *draft; // or NULL
    struct http_message *message;
    size_t block_size;
};

struct http2_reader {
    struct connection *connection;
    bool is_secure;
    struct side sides[DIRECTIONS];
    struct passage passage; // that is being read
    int goaways;
    draft_list drafts;
    struct hash_map by_stream; // indexes of those
};

static struct draft *find_draft(const struct http2_reader *reader, uint32_t stream)
{
    const size_t *index = hash_map_find(&reader->by_stream, &stream, sizeof stream);
    return index ? reader->drafts.items[*index] : NULL;
}

static void follow(struct http2_reader *reader, struct draft *draft, uint32_t stream)
{
    draft->stream = stream;
    hash_map_set(&reader->by_stream, &stream, sizeof stream, reader->drafts.count);
    ARRAY_PUSH(&reader->drafts, draft);
}

static struct draft *add_draft(struct http2_reader *reader, uint32_t stream)
{
    struct draft *draft =
        connection_add_draft(reader->connection, &reader->passage, reader->is_secure);
    if (!draft)
        return NULL;
    draft->exchange.version = copy_text("HTTP/2");
    follow(reader, draft, stream);
    return draft;
}

// Gives the message that frames in this direction add to, or NULL if that has ended.
static struct http_message *open_message(const struct http2_reader *reader, struct draft *draft)
{
    if (!draft || draft->exchange.failure)
        return NULL;
    struct http_message *message = reader->passage.direction == TO_SERVER
                                       ? &draft->exchange.request
                                       : &draft->exchange.response;
    return message->ended.event ? NULL : message;
}

static void end_message(const struct http2_reader *reader, struct draft *draft,
                        struct http_message *message)
{
    if (message == &draft->exchange.response)
        draft_end_response(draft, reader->passage.event);
    else
        message->ended.event = reader->passage.event;
}

// Headers

// A promise is a request that the server makes for the client.
static struct side *enter_block(struct http2_reader *reader, const struct http2_frame *frame)
{
    struct side *side = &reader->sides[reader->passage.direction];
    if (side->is_in_block)
        return side;
    bool is_promise = frame->type == NGHTTP2_PUSH_PROMISE;
    uint32_t stream = is_promise ? frame->promised : frame->stream;
    side->is_in_block = true;
    side->ends_stream = is_promise || frame->flags & NGHTTP2_FLAG_END_STREAM;
    side->block_size = 0;
    side->draft = find_draft(reader, stream);
    side->message = is_promise ? NULL : open_message(reader, side->draft);
    if (!side->draft && (is_promise || reader->passage.direction == TO_SERVER)) {
        side->draft = add_draft(reader, stream);
        side->message = side->draft ? &side->draft->exchange.request : NULL;
    }
    if (side->message && !side->message->began.event)
        side->message->began.event = reader->passage.event;
    return side;
}

static void take_field(void *context, const struct http2_frame *frame, nghttp2_nv field)
{
    struct http2_reader *reader = context;
    struct side *side = enter_block(reader, frame);
    side->block_size += field.namelen + field.valuelen;
    if (!side->message)
        return;
    if (side->block_size <= NETWORK_LARGEST_HEAD &&
        draft_add_header(reader->connection->set->budget, side->message, field.name, field.namelen,
                         field.value, field.valuelen))
        return;
    draft_fail(side->draft, reader->passage.event,
               copy_text("its headers are larger than reprise reads"), NULL);
    side->message = NULL;
}

static void read_pseudo_headers(struct draft *draft, const struct http_message *message)
{
    enum { LARGEST_STATUS = 999 };
    if (message == &draft->exchange.request) {
        free(draft->exchange.method); // A request of HTTP/1 may have been upgraded halfway.
        free(draft->target);
        draft->exchange.method = copy_text(http_message_header(message, ":method") ?: "");
        draft->target = copy_text(http_message_header(message, ":path") ?: "");
        return;
    }
    long status = strtol(http_message_header(message, ":status") ?: "", NULL, 10);
    draft->exchange.status = status > 0 && status <= LARGEST_STATUS ? (int)status : 0;
}

static void take_headers(struct http2_reader *reader, const struct http2_frame *frame)
{
    struct side *side = enter_block(reader, frame);
    side->is_in_block = !(frame->flags & NGHTTP2_FLAG_END_HEADERS);
    if (side->is_in_block || !side->message)
        return;
    if (!side->message->head_ended.event)
        read_pseudo_headers(side->draft, side->message);
    if (!side->message->head_ended.event)
        side->message->head_ended.event = reader->passage.event;
    bool is_response = side->message == &side->draft->exchange.response;
    if (side->ends_stream || (is_response && draft_has_interim_response(side->draft)))
        end_message(reader, side->draft, side->message);
}

// Other frames

static uint32_t word_at(const struct http2_frame *frame, size_t index)
{
    uint32_t word = 0;
    if ((index + 1) * sizeof word <= frame->size)
        memcpy(&word, frame->data + index * sizeof word, sizeof word);
    return be32toh(word);
}

static void fail_with_code(const struct http2_reader *reader, struct draft *draft, const char *what,
                           uint32_t code)
{
    draft_fail(draft, reader->passage.event,
               format_text("the %s %s with %s",
                           reader->passage.direction == TO_SERVER ? "client" : "server", what,
                           nghttp2_http2_strerror(code)),
               NULL);
}

// Without an error, the streams up to the one that it names go on.
static void take_goaway(struct http2_reader *reader, const struct http2_frame *frame)
{
    uint32_t last = word_at(frame, 0) & INT32_MAX, code = word_at(frame, 1);
    ARRAY_EACH (draft, &reader->drafts) {
        bool is_refused = reader->passage.direction == TO_CLIENT && (*draft)->stream % 2 &&
                          (*draft)->stream > last;
        if ((code || is_refused) && !(*draft)->exchange.ended.event)
            fail_with_code(reader, *draft, "ended the session", code);
    }
}

static void take_frame(void *context, const struct http2_frame *frame)
{
    struct http2_reader *reader = context;
    struct draft *draft = find_draft(reader, frame->stream);
    struct http_message *message = open_message(reader, draft);
    if (http2_has_headers(frame)) {
        take_headers(reader, frame);
    } else if (frame->type == NGHTTP2_DATA && message) {
        draft_add_body(reader->connection->set->budget, message, frame->data, frame->size);
        if (frame->flags & NGHTTP2_FLAG_END_STREAM)
            end_message(reader, draft, message);
    } else if (frame->type == NGHTTP2_RST_STREAM && draft) {
        fail_with_code(reader, draft, "reset the stream", word_at(frame, 0));
    } else if (frame->type == NGHTTP2_GOAWAY && reader->goaways < MOST_GOAWAYS) {
        reader->goaways++;
        take_goaway(reader, frame);
    }
}

static void break_side(struct http2_reader *reader, struct side *side)
{
    side->is_broken = true;
    ARRAY_EACH (draft, &reader->drafts)
        draft_fail(*draft, reader->passage.event,
                   format_text("the %s sent what is not valid HTTP/2",
                               reader->passage.direction == TO_SERVER ? "client" : "server"),
                   NULL);
}

void http2_reader_take(struct http2_reader *reader, struct passage passage)
{
    enum { FRAME_HEADER_SIZE = 9 };
    struct side *side = &reader->sides[passage.direction];
    reader->passage = passage;
    if (side->is_broken)
        return;
    if (!side->frames) {
        buffer_append(&side->first_bytes, passage.data, passage.size);
        passage.data = side->first_bytes.data;
        passage.size = side->first_bytes.size;
        if (passage.size <
            (passage.direction == TO_SERVER ? NGHTTP2_CLIENT_MAGIC_LEN : FRAME_HEADER_SIZE))
            return;
        side->frames = http2_begin(passage.data, passage.size);
    }
    struct http2_visitor visitor = {.field = take_field, .frame = take_frame, .context = reader};
    if (!side->frames || !http2_take(side->frames, passage.data, passage.size, visitor))
        break_side(reader, side);
}

struct http2_reader *http2_reader_open(struct connection *connection, bool is_secure,
                                       struct draft *upgraded)
{
    struct http2_reader *reader = allocate(sizeof *reader);
    reader->connection = connection;
    reader->is_secure = is_secure;
    if (!upgraded)
        return reader;
    draft_pass_interim_response(upgraded);
    free(upgraded->exchange.version);
    upgraded->exchange.version = copy_text("HTTP/2");
    follow(reader, upgraded, 1);
    return reader;
}

void http2_reader_free(struct http2_reader *reader)
{
    if (!reader)
        return;
    for (int i = 0; i < DIRECTIONS; i++) {
        http2_free(reader->sides[i].frames);
        free(reader->sides[i].first_bytes.data);
    }
    hash_map_free(&reader->by_stream);
    free(reader->drafts.items);
    free(reader);
}
