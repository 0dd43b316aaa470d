// The members whose names begin with "_" are not HAR's own. DevTools itself writes `_connectionId`,
// `_error`, `_initiator`, `_resourceType` and `_transferSize`.
#include "server/queries/har.h"

#include "base/json_text.h"
#include "replayer/queries/answers.h"
#include "server/queries/exchange_json.h"
#include "server/queries/print.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define CUT_COMMENT "This is only the start of the body."

enum { MOST_PAIRS = 1024 };

static json_t *date_json(double epoch_ms)
{
    static const double last_ms = 253402300799999; // of the year 9999
    int64_t ms = (int64_t)fmin(fmax(epoch_ms, 0), last_ms);
    struct tm date;
    char text[sizeof "9999-12-31T23:59:59"];
    strftime(text, sizeof text, "%FT%T", gmtime_r(&(time_t){ms / 1000}, &date));
    return json_sprintf("%s.%03dZ", text, (int)(ms % 1000));
}

// Names and values

static json_t *part_json(const char *text, size_t size, bool is_escaped)
{
    char *part = allocate(size + 1), *out = part;
    for (size_t i = 0; i < size; i++) {
        bool is_escape = is_escaped && text[i] == '%' && i + 2 < size &&
                         isxdigit((uint8_t)text[i + 1]) && isxdigit((uint8_t)text[i + 2]);
        long byte = is_escape ? strtol((char[]){text[i + 1], text[i + 2], 0}, NULL, 16) : 0;
        *out++ = (char)(byte ?: is_escaped && text[i] == '+' ? ' ' : text[i]);
        i += byte ? 2 : 0;
    }
    return json_take_text(part);
}

// Adds a {name, value} for each part of the text, up to `most` in the list.
static void add_pairs(json_t *list, const char *text, char separator, size_t most)
{
    bool is_query = separator == '&';
    for (text += strspn(text, " "); *text && json_array_size(list) < most;) {
        const char *end = strchrnul(text, separator);
        const char *equals = memchr(text, '=', (size_t)(end - text));
        const char *value = equals ? equals + 1 : end;
        if (end > text)
            json_array_append_new(
                list, json_pack("{so so}", "name",
                                part_json(text, (size_t)((equals ?: end) - text), is_query),
                                "value", part_json(value, (size_t)(end - value), is_query)));
        text = *end ? end + 1 + strspn(end + 1, " ") : end;
    }
}

static json_t *query_json(const char *url)
{
    json_t *list = json_array();
    const char *mark = strchr(url, '?');
    add_pairs(list, mark ? mark + 1 : "", '&', MOST_PAIRS);
    return list;
}

// Set-Cookie has one cookie, and then its attributes.
static json_t *cookies_json(const struct http_message *message)
{
    json_t *list = json_array();
    ARRAY_EACH (header, &message->headers) {
        if (!strcasecmp(header->name, "cookie"))
            add_pairs(list, header->value, ';', MOST_PAIRS);
        else if (!strcasecmp(header->name, "set-cookie"))
            add_pairs(list, header->value, ';', json_array_size(list) + 1);
    }
    return list;
}

// Messages

static json_t *message_json(const struct http_exchange *exchange,
                            const struct http_message *message)
{
    return json_pack("{so so so sI sI}", "httpVersion", json_text(exchange->version), "cookies",
                     cookies_json(message), "headers", exchange_headers_json(&message->headers),
                     "headersSize", message->head_size ? (json_int_t)message->head_size : -1,
                     "bodySize", message->head_ended.event ? (json_int_t)message->sent_size : -1);
}

static json_t *body_json(const struct http_message *message, const char *encoding_member)
{
    bool is_text;
    json_t *body = json_pack("{so so}", "mimeType",
                             json_text(http_message_header(message, "content-type") ?: ""), "text",
                             exchange_body_json(message, &is_text));
    if (!is_text)
        json_object_set_new(body, encoding_member, json_string("base64"));
    if (message->is_cut)
        json_object_set_new(body, "comment", json_string(CUT_COMMENT));
    return body;
}

static json_t *request_json(const struct http_exchange *exchange)
{
    json_t *request = json_pack("{so so so}", "method", json_text(exchange->method), "url",
                                json_text(exchange->url), "queryString", query_json(exchange->url));
    json_object_update_new(request, message_json(exchange, &exchange->request));
    if (exchange->request.sent_size)
        json_object_set_new(request, "postData", body_json(&exchange->request, "_encoding"));
    return request;
}

static json_t *response_json(const struct http_exchange *exchange)
{
    const struct http_message *message = &exchange->response;
    json_t *content = body_json(message, "encoding");
    uint64_t size = message->is_decoded ? message->body.size : message->sent_size;
    json_object_set_new(content, "size", json_integer((json_int_t)size));
    if (message->is_decoded && !message->is_cut)
        json_object_set_new(content, "compression",
                            json_integer((json_int_t)size - (json_int_t)message->sent_size));
    json_t *response =
        json_pack("{si so so so sI}", "status", exchange->status, "statusText",
                  json_text(exchange->status_text), "content", content, "redirectURL",
                  json_text(http_message_header(message, "location") ?: ""), "_transferSize",
                  (json_int_t)message->head_size + (json_int_t)message->sent_size);
    json_object_update_new(response, message_json(exchange, message));
    if (exchange->failure)
        json_object_set_new(response, "_error", json_text(exchange->failure));
    return response;
}

// Entries

// A phase ends where the next one that came begins. `*total` gets their sum.
static json_t *timings_json(const struct http_exchange *exchange, double *total)
{
    static const char *const phases[] = {"blocked", "send", "wait", "receive"};
    const struct http_moment ends[] = {exchange->request.began, exchange->request.ended,
                                       exchange->response.began, exchange->ended};
    json_t *timings = json_object();
    double whole = exchange_ms_between(exchange->began, exchange->ended);
    *total = 0;
    for (size_t i = 0; i < COUNT_OF(phases); i++) {
        double until = exchange_ms_between(exchange->began, ends[i]);
        until = until < 0 ? whole : whole < 0 ? until : fmin(until, whole);
        double length = fmax(0, round((until - *total) * 1000) / 1000);
        json_object_set_new(timings, phases[i], json_real(length));
        *total += length;
    }
    return timings;
}

static void add_address(json_t *entry, const char *address)
{
    const char *port = address && !strchr("/.@", *address) ? strrchr(address, ':') : NULL;
    if (!port)
        return;
    json_object_set_new(entry, "connection", json_text(port + 1)); // DevTools shows it as the port.
    size_t bracket = *address == '[';
    json_object_set_new(
        entry, "serverIPAddress",
        part_json(address + bracket, (size_t)(port - address) - 2 * bracket, false));
}

void har_add(struct har *har, const struct http_exchange *exchange, const char *test)
{
    double total;
    json_t *timings = timings_json(exchange, &total);
    json_t *entry = json_pack(
        "{so sf so so s{} so so ss ss so so}", "startedDateTime",
        date_json(har->epoch_ms + exchange->began.ms), "time", total, "request",
        request_json(exchange), "response", response_json(exchange), "cache", "timings", timings,
        "_connectionId", json_sprintf("%d:%d", exchange->process, exchange->connection),
        "_resourceType", "fetch", "_side", exchange->is_server ? "server" : "client", "_point",
        answer_point(exchange->call.point), "_test", test ? json_text(test) : json_null());
    add_address(entry, exchange->address);
    if (exchange->call.url && exchange->call.line)
        json_object_set_new(entry, "_initiator",
                            json_pack("{ss so si}", "type", "script", "url",
                                      json_text(exchange->call.url), "lineNumber",
                                      exchange->call.line - 1));
    fputs(har->entries++ ? ",\n" : "\n", har->file);
    print_json(har->file, entry);
    json_decref(entry);
}

void har_begin(struct har *har)
{
    fputs("{\"log\":{\"version\":\"1.2\",\"creator\":{\"name\":\"reprise\",\"version\":"
          "\"" REPRISE_VERSION "\"},\"entries\":[",
          har->file);
}

void har_end(struct har *har)
{
    fputs("\n]}}\n", har->file);
}
