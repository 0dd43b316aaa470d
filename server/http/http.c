#include "server/http/http.h"

#include "base/memory.h"
#include "server/http/guards.h"

// This is longer than any Host, Origin or path that is accepted.
enum { FIELD_SIZE = 256 };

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

const struct listed_target *http_target(struct lws *connection, const struct discovery *discovery)
{
    char path[FIELD_SIZE] = "";
    if (read_field(connection, WSI_TOKEN_GET_URI, path))
        ARRAY_EACH (target, &discovery->targets)
            if (lws_timingsafe_bcmp(path + 1, target->id, sizeof target->id) == 0)
                return target;
    return NULL;
}

bool http_is_from_browsers_devtools(struct lws *connection)
{
    char origin[FIELD_SIZE];
    return read_field(connection, WSI_TOKEN_ORIGIN, origin) && origin_is_browsers_devtools(origin);
}

static bool check_target(struct lws *connection, const struct discovery *discovery,
                         const char *protocol)
{
    if (strcasecmp(protocol, "websocket") == 0 && http_target(connection, discovery))
        return true;
    http_refuse(connection, HTTP_STATUS_NOT_FOUND, "No such WebSocket. See /json/list.");
    return false;
}

bool http_allow_upgrade(struct lws *connection, const struct discovery *discovery,
                        const char *protocol)
{
    char host[FIELD_SIZE];
    return check_host(connection, host) && check_origin(connection, host) &&
           check_target(connection, discovery, protocol);
}

// Returns what follows "/ID/", where ID is the first target's, or NULL.
static const char *page_path(const char *path, const struct discovery *discovery)
{
    const struct listed_target *target = discovery->targets.items;
    size_t length = sizeof target->id - 1;
    if (strlen(path) <= length + 1 || lws_timingsafe_bcmp(path + 1, target->id, length) != 0)
        return NULL;
    return path[length + 1] == '/' ? path + length + 2 : NULL;
}

static bool queue_page(struct exchange *exchange, struct lws *connection, const char *path,
                       const struct listener_options *options)
{
    struct page page = {0};
    enum page_state state = options->find_page(options->page_context, path, &page);
    if (state == PAGE_NOT_YET) {
        http_refuse(connection, HTTP_STATUS_SERVICE_UNAVAILABLE, "It is being made. Ask again.");
    } else if (state == PAGE_MISSING) {
        http_refuse(connection, HTTP_STATUS_NOT_FOUND, "No such page.");
    } else {
        exchange_begin_private(exchange, connection);
        exchange_respond_page(exchange, HTTP_STATUS_OK, page);
    }
    return state == PAGE_READY;
}

bool http_answer(struct exchange *exchange, struct lws *connection,
                 const struct discovery *discovery, const struct listener_options *options)
{
    char host[FIELD_SIZE], path[FIELD_SIZE];
    if (!check_host(connection, host))
        return false;
    if (!read_field(connection, WSI_TOKEN_GET_URI, path))
        *path = 0;
    const char *page = page_path(path, discovery);
    if (page)
        return check_origin(connection, host) && queue_page(exchange, connection, page, options);
    char *document = discovery_document(discovery, path, host);
    if (document)
        http_send_text(connection, HTTP_STATUS_OK, "application/json; charset=UTF-8", document);
    else
        http_refuse(connection, HTTP_STATUS_NOT_FOUND,
                    "No such page. The timeline's address is new each time that reprise starts.");
    free(document);
    return false;
}
