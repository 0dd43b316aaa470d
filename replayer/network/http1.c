#include "replayer/network/http1.h"

#include "base/json_text.h"
#include "base/text.h"

#include <ctype.h>
#include <llhttp.h>
#include <stdlib.h>

enum { LONGEST_METHOD = 64 };

// What llhttp's on_headers_complete gives for a message that has no body, whatever it says.
enum { WITHOUT_BODY = 1 };

struct side {
    llhttp_t parser;
    struct http1_reader *reader;
    bool is_broken;

    // These are about the current message.
    struct draft *draft; // NULL until it is known to be HTTP
    uint64_t began;      // the event, or 0 between two messages
    size_t head_size;
    struct buffer line; // the target, or the text of the status
    struct buffer name, value;
};

struct http1_reader {
    struct connection *connection;
    bool is_secure;
    struct side sides[DIRECTIONS];
    struct passage passage; // that is being read
    enum http1_progress progress;

    // llhttp refuses a method that it does not know, and `fetch` may send any. So it is read here.
    struct buffer method;
    bool has_method;

    draft_list requests;
    size_t answered; // of those
    struct draft *upgraded;
};

static struct side *side_of(const llhttp_t *parser)
{
    return parser->data;
}

static bool is_request(const struct side *side)
{
    return side == &side->reader->sides[TO_SERVER];
}

static struct http_message *message_of(const struct side *side)
{
    return is_request(side) ? &side->draft->exchange.request : &side->draft->exchange.response;
}

static int refuse(llhttp_t *parser, const char *reason)
{
    llhttp_set_error_reason(parser, reason);
    return HPE_USER;
}

// llhttp's callbacks

static int add_to_head(llhttp_t *parser, struct buffer *part, const char *data, size_t size)
{
    side_of(parser)->head_size += size;
    if (side_of(parser)->head_size > NETWORK_LARGEST_HEAD)
        return refuse(parser, "its headers are larger than reprise reads");
    buffer_append(part, data, size);
    return HPE_OK;
}

static int on_line(llhttp_t *parser, const char *data, size_t size)
{
    return add_to_head(parser, &side_of(parser)->line, data, size);
}

static int on_name(llhttp_t *parser, const char *data, size_t size)
{
    return add_to_head(parser, &side_of(parser)->name, data, size);
}

static int on_value(llhttp_t *parser, const char *data, size_t size)
{
    return add_to_head(parser, &side_of(parser)->value, data, size);
}

static char *text_of(const struct buffer *part)
{
    return text_without_nuls((const char *)part->data, part->size);
}

static int on_request_version(llhttp_t *parser)
{
    struct side *side = side_of(parser);
    struct http1_reader *reader = side->reader;
    struct passage first = reader->passage;
    first.event = side->began;
    side->draft = connection_add_draft(reader->connection, &first, reader->is_secure);
    if (!side->draft)
        return HPE_USER;
    side->draft->target = text_of(&side->line);
    side->draft->exchange.method = text_of(&reader->method);
    side->draft->exchange.version =
        format_text("HTTP/%d.%d", parser->http_major, parser->http_minor);
    reader->connection->set->budget->head_bytes += side->line.size;
    ARRAY_PUSH(&reader->requests, side->draft);
    return HPE_OK;
}

static int on_header(llhttp_t *parser)
{
    struct side *side = side_of(parser);
    side->head_size += strlen(": \r\n");
    bool fits = !side->draft || draft_add_header(side->reader->connection->set->budget,
                                                 message_of(side), side->name.data, side->name.size,
                                                 side->value.data, side->value.size);
    side->name.size = side->value.size = 0;
    return fits ? HPE_OK : HPE_USER;
}

static bool opens_tunnel(const struct http_exchange *exchange)
{
    return text_is(exchange->method, "CONNECT") && exchange->status / 100 == 2;
}

// RFC 9112, section 6.3, says which responses have no body.
static int on_head(llhttp_t *parser)
{
    struct side *side = side_of(parser);
    if (!side->draft)
        return -1;
    struct http_exchange *exchange = &side->draft->exchange;
    struct http_message *message = message_of(side);
    message->head_ended.event = side->reader->passage.event;
    message->head_size = side->head_size + strlen("  HTTP/1.1\r\n\r\n") +
                         (is_request(side) ? side->reader->method.size : strlen("200"));
    if (is_request(side))
        return HPE_OK;
    exchange->status = parser->status_code;
    exchange->status_text = text_of(&side->line);
    bool is_empty = exchange->status < 200 || exchange->status == 204 || exchange->status == 304 ||
                    text_is(exchange->method, "HEAD") || opens_tunnel(exchange);
    return is_empty ? WITHOUT_BODY : HPE_OK;
}

static int on_body(llhttp_t *parser, const char *data, size_t size)
{
    struct side *side = side_of(parser);
    message_of(side)->is_cut |= side->reader->passage.is_unseen;
    draft_add_body(side->reader->connection->set->budget, message_of(side), data, size);
    return HPE_OK;
}

static void end_response(struct http1_reader *reader, struct draft *draft)
{
    struct http_exchange *exchange = &draft->exchange;
    const char *protocol = http_message_header(&exchange->response, "upgrade");
    if (exchange->status == 101 && protocol && !strcasecmp(protocol, "h2c")) {
        reader->progress = HTTP1_BECOMES_HTTP2;
        reader->upgraded = draft;
        return;
    }
    if (exchange->status == 101)
        reader->progress = HTTP1_BECOMES_OTHER;
    else if (opens_tunnel(exchange))
        reader->progress = HTTP1_TUNNELS;
    reader->answered += !draft_has_interim_response(draft);
    draft_end_response(draft, reader->passage.event);
}

// The parser pauses, and begins anew for the next message.
static int on_message(llhttp_t *parser)
{
    struct side *side = side_of(parser);
    if (is_request(side))
        message_of(side)->ended.event = side->reader->passage.event;
    else
        end_response(side->reader, side->draft);
    side->began = 0;
    side->draft = NULL;
    return HPE_PAUSED;
}

#define SHARED_CALLBACKS                                                                           \
    .on_header_field = on_name, .on_header_value = on_value,                                       \
    .on_header_value_complete = on_header, .on_headers_complete = on_head, .on_body = on_body,     \
    .on_message_complete = on_message

static const llhttp_settings_t request_settings = {
    .on_url = on_line, .on_version_complete = on_request_version, SHARED_CALLBACKS};
static const llhttp_settings_t response_settings = {.on_status = on_line, SHARED_CALLBACKS};

// Messages

// The parser is lenient, since it only watches. A server may send a response that nothing asked
// for, as when it ends an idle connection.
static void begin_message(struct side *side)
{
    struct http1_reader *reader = side->reader;
    if (is_request(side)) {
        llhttp_init(&side->parser, HTTP_REQUEST, &request_settings);
        reader->method.size = 0;
        reader->has_method = false;
    } else if (reader->answered < reader->requests.count) {
        llhttp_init(&side->parser, HTTP_RESPONSE, &response_settings);
        side->draft = reader->requests.items[reader->answered];
        message_of(side)->began.event = reader->passage.event;
    } else {
        side->is_broken = true;
        return;
    }
    llhttp_set_lenient_headers(&side->parser, true);
    llhttp_set_lenient_chunked_length(&side->parser, true);
#if LLHTTP_VERSION_MAJOR * 100 + LLHTTP_VERSION_MINOR >= 902 // llhttp 8 takes these anyway.
    llhttp_set_lenient_optional_cr_before_lf(&side->parser, true);
    llhttp_set_lenient_spaces_after_chunk_size(&side->parser, true);
#endif
    side->parser.data = side;
    side->began = reader->passage.event;
    side->head_size = side->line.size = side->name.size = side->value.size = 0;
}

static void advance(struct passage *passage, size_t size)
{
    passage->data += size;
    passage->size -= size;
}

static void take_method(struct side *side)
{
    struct http1_reader *reader = side->reader;
    uint8_t next = *reader->passage.data;
    if (next == ' ' && reader->method.size) {
        const char *known =
            text_is((const char *)reader->method.data, "CONNECT") ? "CONNECT" : "PUT";
        llhttp_execute(&side->parser, known, strlen(known));
        reader->has_method = true;
        return;
    }
    side->is_broken = !isgraph(next) || reader->method.size == LONGEST_METHOD;
    buffer_append(&reader->method, &next, 1);
    advance(&reader->passage, 1);
}

// A request that is not valid does not fail here, since the server may still answer it.
static void take_message(struct side *side)
{
    struct passage *passage = &side->reader->passage;
    const char *data = (const char *)passage->data;
    llhttp_errno_t result = llhttp_execute(&side->parser, data, passage->size);
    if (result == HPE_OK || result == HPE_PAUSED) {
        advance(passage,
                result ? (size_t)(llhttp_get_error_pos(&side->parser) - data) : passage->size);
        return;
    }
    side->is_broken = true;
    if (side->draft && !is_request(side))
        draft_fail(side->draft, passage->event,
                   format_text("the response is not valid HTTP (%s)",
                               llhttp_get_error_reason(&side->parser) ?: "no reason is known"),
                   NULL);
}

enum http1_progress http1_reader_take(struct http1_reader *reader, struct passage *passage,
                                      struct draft **upgraded)
{
    struct side *side = &reader->sides[passage->direction];
    reader->passage = *passage;
    while (reader->passage.size && !side->is_broken && reader->progress == HTTP1_GOES_ON) {
        uint8_t next = *reader->passage.data;
        if (!side->began && (next == '\r' || next == '\n'))
            advance(&reader->passage, 1);
        else if (!side->began)
            begin_message(side);
        else if (is_request(side) && !reader->has_method)
            take_method(side);
        else
            take_message(side);
    }
    *passage = reader->passage;
    *upgraded = reader->upgraded;
    return side->is_broken && !reader->requests.count ? HTTP1_IS_NOT_HTTP : reader->progress;
}

void http1_reader_end_responses(struct http1_reader *reader, uint64_t event)
{
    struct side *side = &reader->sides[TO_CLIENT];
    reader->passage.event = event;
    if (side->began && !side->is_broken)
        llhttp_finish(&side->parser);
    side->is_broken = true;
}

struct http1_reader *http1_reader_open(struct connection *connection, bool is_secure)
{
    struct http1_reader *reader = allocate(sizeof *reader);
    reader->connection = connection;
    reader->is_secure = is_secure;
    for (int i = 0; i < DIRECTIONS; i++)
        reader->sides[i].reader = reader;
    return reader;
}

void http1_reader_free(struct http1_reader *reader)
{
    if (!reader)
        return;
    for (int i = 0; i < DIRECTIONS; i++) {
        free(reader->sides[i].line.data);
        free(reader->sides[i].name.data);
        free(reader->sides[i].value.data);
    }
    free(reader->method.data);
    free(reader->requests.items);
    free(reader);
}
