#include "server/cdp/exchanges.h"

#include "server/queries/exchange_json.h"

#include <ctype.h>
#include <stdlib.h>

// A client asks for a longer body when it wants to show it.
enum { LONGEST_INLINE_BODY = 4096 };

json_t *cdp_exchange_id(const struct http_exchange *exchange)
{
    return json_sprintf("%d", exchange->number);
}

// DevTools take a time of 0 for none, and care only for differences.
static double seconds_of(struct http_moment moment)
{
    return 1 + moment.ms / 1000;
}

// DevTools' filter by type then tells the two sides apart.
static const char *type_of(const struct http_exchange *exchange)
{
    return exchange->is_server ? "Other" : "Fetch";
}

// CDP joins the values of one name with new lines.
static json_t *render_headers(const struct http_message *message)
{
    json_t *headers = json_object();
    ARRAY_EACH (header, &message->headers) {
        json_t *name = json_text(header->name);
        const char *earlier = string_member(headers, json_string_value(name));
        json_t *value = earlier ? json_take_text(format_text("%s\n%s", earlier, header->value))
                                : json_text(header->value);
        json_object_set_new(headers, json_string_value(name), value);
        json_decref(name);
    }
    return headers;
}

json_t *cdp_render_body(const struct http_message *message, const char *member)
{
    bool is_text;
    json_t *body = exchange_body_json(message, &is_text);
    return json_pack("{so sb sb}", member, body, "base64Encoded", !is_text, "isCut",
                     message->is_cut);
}

static json_t *render_request(const struct http_exchange *exchange)
{
    const struct http_message *request = &exchange->request;
    size_t size = 0;
    bool is_inline = request->body.size && request->body.size <= LONGEST_INLINE_BODY &&
                     !request->is_cut && http_message_is_text(request, &size);
    return json_pack("{so so so sb so* ss ss}", "url", json_text(exchange->url), "method",
                     json_text(exchange->method), "headers", render_headers(request), "hasPostData",
                     request->body.size > 0, "postData",
                     is_inline ? json_stringn((const char *)request->body.data, size) : NULL,
                     "initialPriority", "Medium", "referrerPolicy", "no-referrer");
}

// `point`, `side` and `isGuess` are reprise's own.
static json_t *render_initiator(const struct http_exchange *exchange)
{
    const struct http_call *call = &exchange->call;
    char point[POINT_SIZE];
    point_format(call->point, point);
    json_t *initiator =
        json_pack("{ss ss ss sb}", "type", call->url ? "script" : "other", "point", point, "side",
                  exchange->is_server ? "server" : "client", "isGuess", call->is_guess);
    if (!call->url)
        return initiator;
    json_t *place = json_pack("{so si si}", "url", json_text(call->url), "lineNumber",
                              call->line ? call->line - 1 : 0, "columnNumber",
                              call->column ? call->column - 1 : 0);
    json_object_update(initiator, place);
    json_object_update_new(place, json_pack("{so ss}", "functionName",
                                            json_text(call->function ?: ""), "scriptId", ""));
    json_object_set_new(initiator, "stack", json_pack("{s[o]}", "callFrames", place));
    return initiator;
}

static void emit_request(struct cdp *cdp, const struct http_exchange *exchange)
{
    double wall_ms = cdp->network.exchanges->epoch_ms + exchange->began.ms;
    cdp_emit(cdp, "Network.requestWillBeSent",
             json_pack("{so ss ss so sf sf so ss sb}", "requestId", cdp_exchange_id(exchange),
                       "loaderId", "", "documentURL", "", "request", render_request(exchange),
                       "timestamp", seconds_of(exchange->began), "wallTime", wall_ms / 1000,
                       "initiator", render_initiator(exchange), "type", type_of(exchange),
                       "redirectHasExtraInfo", false));
}

// In milliseconds since the exchange began. A phase that is not known is at -1.
static double offset_of(const struct http_exchange *exchange, struct http_moment moment)
{
    return moment.event ? moment.ms - exchange->began.ms : -1;
}

static json_t *render_timing(const struct http_exchange *exchange)
{
    static const char *const unknown[] = {"proxyStart",   "proxyEnd",   "dnsStart", "dnsEnd",
                                          "connectStart", "connectEnd", "sslStart", "sslEnd",
                                          "workerStart",  "workerReady"};
    const struct http_message *request = &exchange->request, *response = &exchange->response;
    bool is_sent = request->ended.event && request->ended.event <= response->began.event;
    json_t *timing =
        json_pack("{sf sf sf sf sf si si}", "requestTime", seconds_of(exchange->began), "sendStart",
                  offset_of(exchange, request->began), "sendEnd",
                  offset_of(exchange, is_sent ? request->ended : request->head_ended),
                  "receiveHeadersStart", offset_of(exchange, response->began), "receiveHeadersEnd",
                  offset_of(exchange, response->head_ended), "pushStart", 0, "pushEnd", 0);
    for (size_t i = 0; i < COUNT_OF(unknown); i++)
        json_object_set_new(timing, unknown[i], json_integer(-1));
    return timing;
}

static json_t *lower_case_until(const char *text, const char *ends)
{
    char *copy = format_text("%.*s", (int)strcspn(text, ends), text);
    for (char *at = copy; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return json_take_text(copy);
}

static json_t *render_content_type(const struct http_message *message)
{
    const char *type = http_message_header(message, "content-type") ?: "";
    const char *charset = strcasestr(type, "charset=");
    charset = charset ? charset + strlen("charset=") : "";
    return json_pack("{so so}", "mimeType", lower_case_until(type, "; \t"), "charset",
                     lower_case_until(charset + (*charset == '"'), "\"; \t"));
}

// The path of a Unix socket has no such form.
static json_t *render_address(const char *address)
{
    const char *colon = address && *address != '/' ? strrchr(address, ':') : NULL;
    if (!colon)
        return json_object();
    return json_pack("{so sI}", "remoteIPAddress",
                     json_take_text(format_text("%.*s", (int)(colon - address), address)),
                     "remotePort", (json_int_t)strtol(colon + 1, NULL, 10));
}

static json_t *render_response(const struct http_exchange *exchange)
{
    json_t *response = json_pack(
        "{so si so so sb si sI so so ss}", "url", json_text(exchange->url), "status",
        exchange->status, "statusText", json_text(exchange->status_text ?: ""), "headers",
        render_headers(&exchange->response), "connectionReused", exchange->reuses_connection,
        "connectionId", exchange->connection, "encodedDataLength",
        (json_int_t)exchange->response.head_size, "timing", render_timing(exchange), "protocol",
        text_is(exchange->version, "HTTP/2") ? json_string("h2")
                                             : lower_case_until(exchange->version, ""),
        "securityState", "unknown");
    json_object_update_new(response, render_content_type(&exchange->response));
    json_object_update_new(response, render_address(exchange->address));
    return response;
}

static void emit_response(struct cdp *cdp, const struct http_exchange *exchange)
{
    cdp_emit(cdp, "Network.responseReceived",
             json_pack("{so ss sf ss so sb}", "requestId", cdp_exchange_id(exchange), "loaderId",
                       "", "timestamp", seconds_of(exchange->response.head_ended), "type",
                       type_of(exchange), "response", render_response(exchange), "hasExtraInfo",
                       false));
}

static void emit_end(struct cdp *cdp, const struct http_exchange *exchange)
{
    const struct http_message *response = &exchange->response;
    json_t *end = json_pack("{so sf}", "requestId", cdp_exchange_id(exchange), "timestamp",
                            seconds_of(exchange->ended));
    if (response->sent_size) {
        json_t *data = json_pack("{sI sI}", "dataLength", (json_int_t)response->body.size,
                                 "encodedDataLength", (json_int_t)response->sent_size);
        json_object_update(data, end);
        cdp_emit(cdp, "Network.dataReceived", data);
    }
    if (exchange->failure) {
        json_object_update_new(end, json_pack("{ss so}", "type", type_of(exchange), "errorText",
                                              json_text(exchange->failure)));
        cdp_emit(cdp, "Network.loadingFailed", end);
        return;
    }
    json_object_set_new(
        end, "encodedDataLength",
        json_integer((json_int_t)response->head_size + (json_int_t)response->sent_size));
    cdp_emit(cdp, "Network.loadingFinished", end);
}

void cdp_emit_exchange(struct cdp *cdp, const struct http_exchange *exchange,
                       enum exchange_stage stage)
{
    if (stage == STAGE_BEGUN)
        emit_request(cdp, exchange);
    else if (stage == STAGE_ANSWERED && exchange->status)
        emit_response(cdp, exchange);
    else if (stage == STAGE_ENDED)
        emit_end(cdp, exchange);
}
