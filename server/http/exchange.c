#include "server/http/exchange.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/json_text.h"

#include <inttypes.h>
#include <stdarg.h>

enum { PIECE_SIZE = 256 << 10, LINGER_SECONDS = 5 };

static const char no_content_policy[] = "default-src 'none'";

char *http_header(struct lws *connection, enum lws_token_indexes name)
{
    int size = lws_hdr_total_length(connection, name) + 1;
    char *value = allocate((size_t)size + 1);
    if (lws_hdr_copy(connection, value, size + 1, name) > 0)
        return value;
    free(value);
    return NULL;
}

char *http_argument(struct lws *connection, const char *name)
{
    int size = lws_hdr_total_length(connection, WSI_TOKEN_HTTP_URI_ARGS) + 1;
    char *pair = allocate((size_t)size), *value = NULL;
    size_t length = strlen(name);
    for (int i = 0;
         !value && lws_hdr_copy_fragment(connection, pair, size, WSI_TOKEN_HTTP_URI_ARGS, i) >= 0;
         i++)
        if (strncmp(pair, name, length) == 0 && pair[length] == '=' && pair[length + 1])
            value = copy_text(pair + length + 1);
    free(pair);
    return value;
}

static bool has_header(struct lws *connection, enum lws_token_indexes name)
{
    return lws_hdr_total_length(connection, name) > 0;
}

// Only a plain GET leaves the connection open, so no part of a body can pass for a request.
void exchange_begin(struct exchange *exchange, struct lws *connection)
{
    char *length = http_header(connection, WSI_TOKEN_HTTP_CONTENT_LENGTH);
    bool is_chunked = has_header(connection, WSI_TOKEN_HTTP_TRANSFER_ENCODING);
    exchange->connection = connection;
    exchange->awaits_body = length ? strtoll(length, NULL, 10) > 0 : is_chunked;
    exchange->is_last = length || is_chunked || !has_header(connection, WSI_TOKEN_GET_URI);
    free(length);
    exchange_add_header(exchange, "Referrer-Policy: same-origin");
}

void exchange_begin_private(struct exchange *exchange, struct lws *connection)
{
    *exchange = (struct exchange){.connection = connection, .is_last = true};
    exchange_add_header(exchange, "Cache-Control: no-cache");
    exchange_add_header(exchange, "Referrer-Policy: no-referrer");
}

void exchange_end(struct exchange *exchange)
{
    free(exchange->headers.data);
    free(exchange->unsent.data);
    if (exchange->file)
        close(exchange->file);
    *exchange = (struct exchange){0};
}

static bool write_bytes(struct lws *connection, const void *data, size_t size)
{
    uint8_t *padded = allocate(LWS_PRE + size);
    int written = lws_write(connection, memcpy(padded + LWS_PRE, data, size), size, LWS_WRITE_HTTP);
    free(padded);
    return written >= 0;
}

void exchange_invite_body(struct exchange *exchange)
{
    static const char line[] = "HTTP/1.1 100 Continue\r\n\r\n";
    if (has_header(exchange->connection, WSI_TOKEN_HTTP_EXPECT))
        write_bytes(exchange->connection, line, strlen(line));
}

bool exchange_lingers(const struct exchange *exchange)
{
    return exchange->responded_ms && steady_ms() - exchange->responded_ms < LINGER_SECONDS * 1000;
}

static bool queue_piece(struct exchange *exchange)
{
    size_t size = exchange->left < PIECE_SIZE ? exchange->left : PIECE_SIZE;
    exchange->left -= size;
    if (exchange->file)
        return read(exchange->file, buffer_extend(&exchange->unsent, size), size) == (ssize_t)size;
    buffer_append(&exchange->unsent, exchange->content, size);
    exchange->content += size;
    return true;
}

// libwebsockets keeps what the socket does not take, and calls again when that has gone.
bool exchange_send_more(struct exchange *exchange)
{
    struct lws *connection = exchange->connection;
    struct buffer *text = &exchange->unsent;
    if (!exchange->responded_ms)
        return true;
    if (exchange->left && !queue_piece(exchange))
        return false;
    if (text->size) {
        lws_set_timeout(connection, PENDING_TIMEOUT_HTTP_CONTENT, SILENCE_SECONDS);
        lws_callback_on_writable(connection);
        size_t size = text->size;
        text->size = 0;
        return write_bytes(connection, text->data, size);
    }
    if (exchange->awaits_body) {
        lws_set_timeout(connection, PENDING_TIMEOUT_HTTP_CONTENT, LINGER_SECONDS);
        return true;
    }
    if (exchange->is_last)
        return false;
    exchange_end(exchange);
    return lws_http_transaction_completed(connection) == 0;
}

void exchange_add_header(struct exchange *exchange, const char *format, ...)
{
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    buffer_append(&exchange->headers, line, strlen(line));
    buffer_append(&exchange->headers, "\r\n", 2);
}

// libwebsockets' own status lines lack several of these phrases. A client may ignore the phrase, so
// a status that is not listed has none.
static const char *reason_phrase(int status)
{
    static const struct {
        int status;
        const char *phrase;
    } phrases[] = {{200, "OK"},
                   {201, "Created"},
                   {202, "Accepted"},
                   {301, "Moved Permanently"},
                   {304, "Not Modified"},
                   {400, "Bad Request"},
                   {401, "Unauthorized"},
                   {403, "Forbidden"},
                   {404, "Not Found"},
                   {405, "Method Not Allowed"},
                   {409, "Conflict"},
                   {411, "Length Required"},
                   {413, "Content Too Large"},
                   {422, "Unprocessable Content"},
                   {500, "Internal Server Error"},
                   {503, "Service Unavailable"},
                   {507, "Insufficient Storage"}};
    for (size_t i = 0; i < COUNT_OF(phrases); i++)
        if (phrases[i].status == status)
            return phrases[i].phrase;
    return "";
}

static void queue_head(struct exchange *exchange, int status, const char *type, const char *policy,
                       uint64_t size)
{
    exchange_add_header(exchange, "Content-Type: %s", type);
    exchange_add_header(exchange, "Content-Length: %" PRIu64, size);
    exchange_add_header(exchange, "Content-Security-Policy: %s", policy);
    exchange_add_header(exchange, "Cross-Origin-Resource-Policy: same-origin");
    exchange_add_header(exchange, "X-Content-Type-Options: nosniff");
    if (exchange->is_last)
        exchange_add_header(exchange, "Connection: close");
    char *head = format_text("HTTP/1.1 %d %s\r\n%s\r\n", status, reason_phrase(status),
                             (const char *)exchange->headers.data);
    buffer_append(&exchange->unsent, head, strlen(head));
    free(head);
    exchange->responded_ms = steady_ms();
    lws_callback_on_writable(exchange->connection);
}

void exchange_respond_json(struct exchange *exchange, int status, json_t *json)
{
    char *text = json_finish(json);
    exchange_add_header(exchange, "Cache-Control: no-store");
    queue_head(exchange, status, "application/json", no_content_policy, strlen(text) + 1);
    buffer_append(&exchange->unsent, text, strlen(text));
    buffer_append(&exchange->unsent, "\n", 1);
    free(text);
}

void exchange_respond_page(struct exchange *exchange, int status, struct page page)
{
    queue_head(exchange, status, page.type, page.policy, page.size);
    exchange->content = page.content;
    exchange->left = status == HTTP_STATUS_NOT_MODIFIED ? 0 : page.size;
}

void exchange_respond_file(struct exchange *exchange, int file, uint64_t size)
{
    exchange_add_header(exchange, "Cache-Control: no-store");
    queue_head(exchange, HTTP_STATUS_OK, "application/octet-stream", no_content_policy, size);
    exchange->file = file;
    exchange->left = size;
}

bool exchange_refuse(struct exchange *exchange, int status, const char *format, ...)
{
    struct error reason;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason.text, sizeof reason.text, format, arguments);
    va_end(arguments);
    exchange_respond_json(exchange, status, json_pack("{so}", "error", json_text(reason.text)));
    return false;
}

void http_send_text(struct lws *connection, int status, const char *type, const char *text)
{
    struct exchange exchange;
    char *line = format_text("%s\n", text);
    struct page page = {
        .type = type, .content = line, .size = strlen(line), .policy = no_content_policy};
    exchange_begin_private(&exchange, connection);
    exchange_respond_page(&exchange, status, page);
    exchange_send_more(&exchange); // If this fails, the peer has gone.
    exchange_end(&exchange);
    free(line);
}

void http_refuse(struct lws *connection, int status, const char *reason)
{
    http_send_text(connection, status, "text/plain; charset=UTF-8", reason);
}
