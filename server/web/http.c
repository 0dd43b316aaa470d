#include "server/web/http.h"

#include "server/web/guards.h"
#include "store/memory.h"

// Longer than any Host, Origin or path that is let in.
enum { FIELD_SIZE = 128 };

static void respond(struct lws *connection, enum http_status status, const char *type,
                    const char *body)
{
    char *padded =
        format_text("%*sHTTP/1.1 %d %s\r\n"
                    "Content-Type: %s; charset=UTF-8\r\n"
                    "Cache-Control: no-cache\r\n"
                    "Content-Length: %zu\r\n"
                    "Connection: close\r\n\r\n%s\n",
                    (int)LWS_PRE, "", status, status == HTTP_STATUS_OK ? "OK" : "Refused", type,
                    strlen(body) + 1, body);
    char *response = padded + LWS_PRE;
    lws_write(connection, (unsigned char *)response, strlen(response), LWS_WRITE_HTTP_FINAL);
    free(padded);
}

void http_refuse(struct lws *connection, enum http_status status, const char *reason)
{
    respond(connection, status, "text/plain", reason);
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

void http_answer(struct lws *connection, const struct directory *directory)
{
    char host[FIELD_SIZE], path[FIELD_SIZE];
    if (!check_host(connection, host))
        return;
    char *document = read_field(connection, WSI_TOKEN_GET_URI, path)
                         ? discovery_document(directory, path, host)
                         : NULL;
    if (document)
        respond(connection, HTTP_STATUS_OK, "application/json", document);
    else
        http_refuse(connection, HTTP_STATUS_NOT_FOUND, "No such page. See /json/list.");
    free(document);
}
