#include "server/http/http.h"

#include "base/memory.h"
#include "server/http/guards.h"

// Longer than any Host, Origin or path that is let in.
enum { FIELD_SIZE = 256 };

enum { PIECE_BYTES = 256 << 10, PATIENCE_SECONDS = 60 };

static bool write_bytes(struct lws *connection, const char *data, size_t size)
{
    unsigned char *padded = allocate(LWS_PRE + size);
    int written = lws_write(connection, memcpy(padded + LWS_PRE, data, size), size, LWS_WRITE_HTTP);
    free(padded);
    return written >= 0;
}

static void write_head(struct lws *connection, enum http_status status, struct page page)
{
    char *head = format_text("HTTP/1.1 %d %s\r\n"
                             "Content-Type: %s\r\n"
                             "Content-Length: %zu\r\n"
                             "Cache-Control: no-cache\r\n"
                             "Content-Security-Policy: %s\r\n"
                             "Cross-Origin-Resource-Policy: same-origin\r\n"
                             "Referrer-Policy: no-referrer\r\n"
                             "X-Content-Type-Options: nosniff\r\n"
                             "Connection: close\r\n\r\n",
                             status, status == HTTP_STATUS_OK ? "OK" : "Refused", page.type,
                             page.size, page.policy);
    write_bytes(connection, head, strlen(head));
    free(head);
}

static void respond(struct lws *connection, enum http_status status, const char *type,
                    const char *body)
{
    char *line = format_text("%s\n", body);
    write_head(connection, status, (struct page){type, line, strlen(line), "default-src 'none'"});
    write_bytes(connection, line, strlen(line));
    free(line);
}

void http_refuse(struct lws *connection, enum http_status status, const char *reason)
{
    respond(connection, status, "text/plain; charset=UTF-8", reason);
}

// An absent field reads as empty. One that is too long fails, and so cannot pass for absent.
static bool read_field(struct lws *connection, enum lws_token_indexes name, char value[FIELD_SIZE])
{
    return lws_hdr_copy(connection, value, FIELD_SIZE, name) >= 0;
}

static bool check_host(struct lws *connection, char host[FIELD_SIZE])
{
    if (read_field(connection, WSI_TOKEN_HOST, host) && host_is_allowed(host))
        return true;
    http_refuse(connection, HTTP_STATUS_BAD_REQUEST, "Host must be an IP address or localhost.");
    return false;
}

static bool check_origin(struct lws *connection, const char *host)
{
    char origin[FIELD_SIZE];
    if (read_field(connection, WSI_TOKEN_ORIGIN, origin) && origin_is_allowed(origin, host))
        return true;
    http_refuse(connection, HTTP_STATUS_FORBIDDEN, "Pages from other origins may not connect.");
    return false;
}

const struct target *http_target(struct lws *connection, const struct directory *directory)
{
    char path[FIELD_SIZE] = "";
    if (read_field(connection, WSI_TOKEN_GET_URI, path))
        ARRAY_EACH (target, &directory->targets)
            if (lws_timingsafe_bcmp(path + 1, target->id, sizeof target->id) == 0)
                return target;
    return NULL;
}

static bool check_target(struct lws *connection, const struct directory *directory,
                         const char *protocol)
{
    if (strcasecmp(protocol, "websocket") == 0 && http_target(connection, directory))
        return true;
    http_refuse(connection, HTTP_STATUS_NOT_FOUND, "No such WebSocket. See /json/list.");
    return false;
}

bool http_allow_upgrade(struct lws *connection, const struct directory *directory,
                        const char *protocol)
{
    char host[FIELD_SIZE];
    return check_host(connection, host) && check_origin(connection, host) &&
           check_target(connection, directory, protocol);
}

// What follows the first target's id, or NULL.
static const char *page_path(const char *path, const struct directory *directory)
{
    const struct target *target = directory->targets.items;
    size_t length = sizeof target->id - 1;
    return strlen(path) > length + 1 && lws_timingsafe_bcmp(path + 1, target->id, length) == 0 &&
                   path[length + 1] == '/'
               ? path + length + 2
               : NULL;
}

static struct page begin_page(struct lws *connection, const char *path,
                              const struct listener_options *options)
{
    struct page page = {0};
    enum page_state state = options->find_page(options->page_context, path, &page);
    if (state == PAGE_NOT_YET) {
        http_refuse(connection, HTTP_STATUS_SERVICE_UNAVAILABLE, "It is being made. Ask again.");
    } else if (state == PAGE_MISSING) {
        http_refuse(connection, HTTP_STATUS_NOT_FOUND, "No such page.");
    } else {
        write_head(connection, HTTP_STATUS_OK, page);
        lws_callback_on_writable(connection);
        return page;
    }
    return (struct page){0};
}

struct page http_answer(struct lws *connection, const struct directory *directory,
                        const struct listener_options *options)
{
    char host[FIELD_SIZE], path[FIELD_SIZE];
    if (!check_host(connection, host))
        return (struct page){0};
    if (!read_field(connection, WSI_TOKEN_GET_URI, path))
        *path = 0;
    if (page_path(path, directory))
        return check_origin(connection, host)
                   ? begin_page(connection, page_path(path, directory), options)
                   : (struct page){0};
    char *document = discovery_document(directory, path, host);
    if (document)
        respond(connection, HTTP_STATUS_OK, "application/json; charset=UTF-8", document);
    else
        http_refuse(connection, HTTP_STATUS_NOT_FOUND,
                    "No such page. The timeline's address is new each time that reprise starts.");
    free(document);
    return (struct page){0};
}

// libwebsockets keeps what the socket does not take, and calls again when that has gone.
bool http_send_more(struct lws *connection, struct page *unsent)
{
    size_t size = unsent->size < PIECE_BYTES ? unsent->size : PIECE_BYTES;
    if (!size || !write_bytes(connection, unsent->content, size))
        return false;
    unsent->content += size;
    unsent->size -= size;
    lws_set_timeout(connection, PENDING_TIMEOUT_HTTP_CONTENT, PATIENCE_SECONDS);
    lws_callback_on_writable(connection);
    return true;
}
