#include "replayer/network/drafts.h"

#include "base/json_text.h"
#include "base/text.h"
#include "replayer/decoding/unpack.h"

#include <stdlib.h>
#include <sys/param.h>

enum { ALL_HEADS = 256 << 20, BYTES_OF_A_HEADER = 64, MOST_HEADERS = 4096 };
enum { MOST_INTERIM_STATUSES = 64, MOST_ENCODINGS = 4, LONGEST_CHARACTER = 4 };

struct draft *draft_add(draft_list *drafts, struct draft_budget *budget)
{
    budget->lacks_drafts |=
        budget->drafts == NETWORK_MOST_EXCHANGES || budget->head_bytes > ALL_HEADS;
    if (budget->lacks_drafts)
        return NULL;
    budget->drafts++;
    struct draft *draft = allocate(sizeof *draft);
    draft->order = (int)drafts->count;
    ARRAY_PUSH(drafts, draft);
    return draft;
}

bool draft_add_header(struct draft_budget *budget, struct http_message *message, const void *name,
                      size_t name_size, const void *value, size_t value_size)
{
    http_header_list *list = message->head_ended.event ? &message->trailers : &message->headers;
    if (list->count == MOST_HEADERS || budget->head_bytes > 2 * (size_t)ALL_HEADS)
        return false;
    budget->head_bytes += BYTES_OF_A_HEADER + name_size + value_size;
    ARRAY_PUSH(list, (struct http_header){.name = text_without_nuls(name, name_size),
                                          .value = text_without_nuls(value, value_size)});
    return true;
}

static void free_headers(http_header_list *headers)
{
    ARRAY_EACH (header, headers) {
        free(header->name);
        free(header->value);
    }
    ARRAY_FREE(headers);
}

void draft_drop_headers(struct http_message *message)
{
    free_headers(&message->headers);
    free_headers(&message->trailers);
}

const char *http_message_header(const struct http_message *message, const char *name)
{
    ARRAY_EACH (header, &message->headers)
        if (!strcasecmp(header->name, name))
            return header->value;
    return NULL;
}

// Bodies

static size_t room_for_bodies(const struct draft_budget *budget)
{
    return NETWORK_ALL_BODIES - MIN(budget->body_bytes, NETWORK_ALL_BODIES);
}

void draft_add_body(struct draft_budget *budget, struct http_message *message, const void *data,
                    size_t size)
{
    message->sent_size += size;
    if (message->is_cut || !size)
        return;
    size_t kept = MIN(size, NETWORK_LARGEST_BODY - message->body.size);
    budget->lacks_bodies |= kept > room_for_bodies(budget);
    kept = MIN(kept, room_for_bodies(budget));
    buffer_append(&message->body, data, kept);
    budget->body_bytes += kept;
    message->is_cut = kept < size;
}

static bool find_codec(const char *name, enum codec *codec)
{
    static const struct {
        const char *name;
        enum codec codec;
    } codings[] = {{.name = "gzip", .codec = CODEC_DEFLATE},
                   {.name = "x-gzip", .codec = CODEC_DEFLATE},
                   {.name = "deflate", .codec = CODEC_DEFLATE},
                   {.name = "br", .codec = CODEC_BROTLI},
                   {.name = "zstd", .codec = CODEC_ZSTD}};
    for (size_t i = 0; i < COUNT_OF(codings); i++) {
        *codec = codings[i].codec;
        if (!strcasecmp(name, codings[i].name))
            return true;
    }
    return false;
}

struct decoding {
    struct buffer text;
    size_t most;
    bool is_partial; // the input is only the start of the body
    bool is_cut;
};

// gzip and zstd may have several members in a row. Clients pass over other bytes after a whole one.
// Returns false if the bytes are damaged.
static bool decode_once(struct decoding *decoding, enum codec codec, struct buffer input)
{
    enum { MOST_MEMBERS = 1024 };
    struct buffer *text = &decoding->text;
    for (size_t at = 0, members = 0; at < input.size; members++) {
        if (text->size >= decoding->most || members == MOST_MEMBERS) {
            decoding->is_cut = true;
            break;
        }
        struct unpacked unpacked = packed_open(
            &(struct packed){.codec = codec,
                             .bytes = {.data = input.data + at, .size = input.size - at},
                             .most = decoding->most - text->size});
        if (unpacked.text.size)
            buffer_append(text, unpacked.text.data,
                          MIN(unpacked.text.size, decoding->most - text->size));
        decoding->is_cut |= unpacked.is_too_large;
        bool has_ended = unpacked.has_ended, is_padding = members && !unpacked.text.size;
        at += unpacked.used;
        unpacked_free(&unpacked);
        if (!has_ended)
            return is_padding || decoding->is_cut || (decoding->is_partial && text->size);
    }
    return true;
}

// A body stays as it was sent if one of its encodings is unknown, or does not fit it.
static void decode_body(struct draft_budget *budget, struct http_message *message)
{
    const char *header = http_message_header(message, "content-encoding");
    if (!header || !message->body.size)
        return;
    enum codec codecs[MOST_ENCODINGS];
    size_t count = 0;
    bool is_fine = true;
    char *names = copy_text(header), *rest = NULL;
    for (char *name = strtok_r(names, ", \t", &rest); is_fine && name;
         name = strtok_r(NULL, ", \t", &rest))
        if (strcasecmp(name, "identity") != 0)
            is_fine = count < MOST_ENCODINGS && find_codec(name, &codecs[count++]);
    free(names);
    if (!is_fine || !count)
        return;

    struct decoding decoding = {.most = MIN(NETWORK_LARGEST_BODY, room_for_bodies(budget))};
    struct buffer input = message->body;
    while (is_fine && count--) {
        decoding.is_partial = decoding.is_cut || message->is_cut || !message->ended.event;
        is_fine = decode_once(&decoding, codecs[count], input);
        budget->body_bytes += decoding.text.size;
        if (input.data != message->body.data)
            free(input.data);
        input = decoding.text;
        decoding.text = (struct buffer){0};
    }
    budget->lacks_bodies |= decoding.is_cut && decoding.most < NETWORK_LARGEST_BODY;
    free(is_fine ? message->body.data : input.data);
    if (!is_fine)
        return;
    message->body = input;
    message->is_decoded = true;
    message->is_cut |= decoding.is_cut;
}

bool http_message_is_text(const struct http_message *message, size_t *size)
{
    const struct buffer *body = &message->body;
    *size = body->size;
    if (!body->size)
        return true;
    if (memchr(body->data, 0, body->size))
        return false;
    size_t most_dropped = message->is_cut || !message->ended.event ? LONGEST_CHARACTER - 1 : 0;
    for (size_t dropped = 0; dropped <= most_dropped && dropped < body->size; dropped++) {
        json_t *text = json_stringn((const char *)body->data, body->size - dropped);
        json_decref(text);
        if (text) {
            *size -= dropped;
            return true;
        }
    }
    return false;
}

// Endings

bool draft_has_interim_response(const struct draft *draft)
{
    int status = draft->exchange.status;
    return status >= 100 && status < 200 && status != 101;
}

void draft_pass_interim_response(struct draft *draft)
{
    struct http_exchange *exchange = &draft->exchange;
    if (exchange->interim_statuses.count < MOST_INTERIM_STATUSES)
        ARRAY_PUSH(&exchange->interim_statuses, exchange->status);
    draft_drop_headers(&exchange->response);
    free(exchange->response.body.data);
    free(exchange->status_text);
    exchange->response = (struct http_message){0};
    exchange->status = 0;
    exchange->status_text = NULL;
}

void draft_end_response(struct draft *draft, uint64_t event)
{
    if (draft_has_interim_response(draft))
        draft_pass_interim_response(draft);
    else
        draft->exchange.response.ended.event = draft->exchange.ended.event = event;
}

void draft_fail(struct draft *draft, uint64_t event, char *text, const char *error_code)
{
    if (draft->exchange.ended.event || draft->exchange.failure) {
        free(text);
        return;
    }
    draft->exchange.ended.event = event;
    draft->exchange.failure = text;
    draft->exchange.error_code = error_code;
}

// The forms of a target are in RFC 9112, section 3.2.
static char *url_of(const struct draft *draft)
{
    const struct http_exchange *exchange = &draft->exchange;
    const char *target = draft->target ?: "";
    if (*target && *target != '/' && *target != '*' && !text_is(exchange->method, "CONNECT"))
        return copy_text(target);
    const char *host = http_message_header(&exchange->request, ":authority")
                           ?: http_message_header(&exchange->request, "host");
    if (*target && *target != '/' && *target != '*')
        host = target;
    bool has_port = exchange->address && !strchr("/.@", *exchange->address);
    if (!host || !*host)
        host = has_port ? exchange->address : "localhost";
    const char *scheme = http_message_header(&exchange->request, ":scheme");
    return format_text("%s://%s%s",
                       scheme
                           ?: draft->is_secure ? "https"
                                               : "http",
                       host, *target == '/' ? target : "");
}

void draft_finish(struct draft *draft, struct draft_budget *budget)
{
    struct http_exchange *exchange = &draft->exchange;
    exchange->url = exchange->url ?: url_of(draft);
    exchange->method = exchange->method ?: copy_text("");
    exchange->version = exchange->version ?: copy_text("");
    exchange->status_text = exchange->status_text ?: copy_text("");
    decode_body(budget, &exchange->request);
    decode_body(budget, &exchange->response);
}

void http_exchange_free(struct http_exchange *exchange)
{
    draft_drop_headers(&exchange->request);
    draft_drop_headers(&exchange->response);
    free(exchange->request.body.data);
    free(exchange->response.body.data);
    free(exchange->interim_statuses.items);
    free(exchange->address);
    free(exchange->method);
    free(exchange->url);
    free(exchange->version);
    free(exchange->status_text);
    free(exchange->failure);
    free(exchange->call.function);
    free(exchange->call.url);
}
