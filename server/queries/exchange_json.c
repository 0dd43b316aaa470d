#include "server/queries/exchange_json.h"

#include "base/json_text.h"
#include "replayer/queries/answers.h"

#include <math.h>
#include <openssl/evp.h>
#include <stdlib.h>

char *exchange_id(const struct http_exchange *exchange)
{
    return exchange->process == 1 ? format_text("%d", exchange->ordinal)
                                  : format_text("%d:%d", exchange->process, exchange->ordinal);
}

json_t *exchange_headers_json(const http_header_list *headers)
{
    json_t *list = json_array();
    ARRAY_EACH (header, headers)
        json_array_append_new(list, json_pack("{so so}", "name", json_text(header->name), "value",
                                              json_text(header->value)));
    return list;
}

json_t *exchange_body_json(const struct http_message *message, bool *is_text)
{
    size_t size;
    *is_text = http_message_is_text(message, &size);
    if (*is_text)
        return json_stringn_nocheck(size ? (const char *)message->body.data : "", size);
    char *encoded = allocate((size + 2) / 3 * 4 + 1);
    EVP_EncodeBlock((uint8_t *)encoded, message->body.data, (int)size);
    return json_take_text(encoded);
}

double exchange_ms_between(struct http_moment from, struct http_moment to)
{
    return from.event && to.event ? fmax(0, round((to.ms - from.ms) * 1000) / 1000) : -1;
}

static json_t *text_or_null(const char *text)
{
    return text ? json_text(text) : json_null();
}

static json_t *duration_json(struct http_moment from, struct http_moment to)
{
    double ms = exchange_ms_between(from, to);
    return ms < 0 ? json_null() : json_real(ms);
}

static void set_part(json_t *item, const char *message, const char *part, json_t *value)
{
    char *name = format_text("%s%s", message, part);
    json_object_set_new(item, name, value);
    free(name);
}

// This changes its own copy of the message.
static void add_message(json_t *item, const char *name, struct http_message message,
                        size_t largest_body)
{
    if (message.body.size > largest_body) {
        message.body.size = largest_body;
        message.is_cut = true;
    }
    bool is_text = true;
    set_part(item, name, "Headers", exchange_headers_json(&message.headers));
    set_part(item, name, "Body",
             message.head_ended.event ? exchange_body_json(&message, &is_text) : json_null());
    set_part(item, name, "BodySize", json_integer((json_int_t)message.sent_size));
    if (!is_text)
        set_part(item, name, "BodyEncoding", json_string("base64"));
    if (message.is_cut)
        set_part(item, name, "BodyCut", json_true());
    if (message.trailers.count)
        set_part(item, name, "Trailers", exchange_headers_json(&message.trailers));
}

static json_t *call_json(const struct http_call *call)
{
    return call->url ? answer_frame(call->function, call->url, call->line) : json_null();
}

json_t *exchange_json(const struct http_exchange *exchange, size_t largest_body)
{
    json_t *interim = json_array();
    ARRAY_EACH (status, &exchange->interim_statuses)
        json_array_append_new(interim, json_integer(*status));
    json_t *item = json_pack(
        "{so ss so so so so so so so so so sb si so so sf so so}", "id",
        json_take_text(exchange_id(exchange)), "side", exchange->is_server ? "server" : "client",
        "method", json_text(exchange->method), "url", json_text(exchange->url), "status",
        exchange->status ? json_integer(exchange->status) : json_null(), "statusText",
        json_text(exchange->status_text), "interimStatuses", interim, "failure",
        text_or_null(exchange->failure), "errorCode", text_or_null(exchange->error_code), "point",
        answer_point(exchange->call.point), "call", call_json(&exchange->call), "guessed",
        exchange->call.is_guess, "process", exchange->process, "version",
        json_text(exchange->version), "address", text_or_null(exchange->address), "startMs",
        exchange->began.ms, "firstByteMs", duration_json(exchange->began, exchange->response.began),
        "durationMs", duration_json(exchange->began, exchange->ended));
    add_message(item, "request", exchange->request, largest_body);
    add_message(item, "response", exchange->response, largest_body);
    return item;
}
