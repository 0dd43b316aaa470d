#include "server/library/routes.h"

#include "server/library/api.h"
#include "server/library/sign_in.h"
#include "server/library/tunnel.h"
#include "server/library/uploads.h"
#include "server/page/pages.h"

#include <inttypes.h>
#include <xxhash.h>

// Matches `start` and then a recording's id, which it copies. Returns the rest of the path, or
// NULL.
static const char *after_id(const char *path, const char *start, char id[ID_LENGTH + 1])
{
    if (strncmp(path, start, strlen(start)) != 0)
        return NULL;
    path += strlen(start);
    if (strspn(path, "0123456789abcdef") != ID_LENGTH)
        return NULL;
    snprintf(id, ID_LENGTH + 1, "%s", path);
    return path + ID_LENGTH;
}

// A page must not be cached, since what an address shows depends on who asks and when.
static void show(struct exchange *exchange, int status, const char *name)
{
    struct page page;
    pages_find_built_in(name, &page);
    exchange_add_header(exchange, "Cache-Control: no-store");
    exchange_respond_page(exchange, status, page);
}

// Shows the sign-in form to a stranger. It is shown at the page's own address, so that the link and
// its point survive.
static bool check_sign_in(struct exchange *exchange)
{
    if (sign_in_check(exchange->connection) == ACCESS_GRANTED)
        return true;
    exchange_add_header(exchange, "WWW-Authenticate: Bearer");
    show(exchange, HTTP_STATUS_UNAUTHORIZED, "library/sign-in.html");
    return false;
}

static void show_list(struct exchange *exchange, const char *id)
{
    (void)id;
    if (check_sign_in(exchange))
        show(exchange, HTTP_STATUS_OK, "library/list.html");
}

// Only the waiting page's script starts a replay, so a chat's preview of a link does not.
static void show_recording(struct exchange *exchange, const char *id)
{
    if (!check_sign_in(exchange))
        return;
    struct replay *replay = replay_find(library_of(exchange->connection), id);
    if (replay)
        replay_hold(replay);
    show(exchange, HTTP_STATUS_OK, replay ? "index.html" : "library/waiting.html");
}

static void add_slash(struct exchange *exchange, const char *id)
{
    exchange_add_header(exchange, "Location: %s/", id);
    exchange_respond_json(exchange, HTTP_STATUS_MOVED_PERMANENTLY, json_object());
}

static void pass_on(struct exchange *exchange, const char *id, const char *document)
{
    struct replay *replay = replay_find(library_of(exchange->connection), id);
    if (!replay || !tunnel_document(exchange->connection, replay, document))
        exchange_refuse(exchange, HTTP_STATUS_CONFLICT, "that recording is not being replayed");
}

static void pass_on_run(struct exchange *exchange, const char *id)
{
    pass_on(exchange, id, "run.json");
}

static void pass_on_tests(struct exchange *exchange, const char *id)
{
    pass_on(exchange, id, "tests.json");
}

static void pass_on_output(struct exchange *exchange, const char *id)
{
    pass_on(exchange, id, "output");
}

static void take_upload(struct exchange *exchange, const char *id)
{
    (void)id;
    upload_begin(exchange);
}

enum method { GET, POST, DELETE, OTHER_METHOD };

static const struct route {
    enum method method;
    const char *start;
    const char *end; // what follows the recording's id; or NULL if the path has no id
    void (*answer)(struct exchange *exchange, const char *id);
    bool is_open; // it needs no token
} routes[] = {
    {GET, "/", NULL, show_list, .is_open = true},
    {GET, "/r/", "", add_slash, .is_open = true},
    {GET, "/r/", "/", show_recording, .is_open = true},
    {GET, "/r/", "/run.json", pass_on_run},
    {GET, "/r/", "/tests.json", pass_on_tests},
    {GET, "/r/", "/output", pass_on_output},
    {POST, "/api/session", NULL, sign_in},
    {DELETE, "/api/session", NULL, sign_out},
    {GET, "/api/library", NULL, api_describe_library},
    {GET, "/api/recordings", NULL, api_list},
    {POST, "/api/recordings", NULL, take_upload},
    {GET, "/api/recordings/", "", api_describe},
    {DELETE, "/api/recordings/", "", api_delete},
    {GET, "/api/recordings/", "/file", api_download},
    {POST, "/api/recordings/", "/replay", api_replay},
};

static bool is_for(const struct route *route, const char *path, char id[ID_LENGTH + 1])
{
    if (!route->end)
        return !strcmp(path, route->start);
    const char *end = after_id(path, route->start, id);
    return end && !strcmp(end, route->end);
}

// Scripts and styles are the same in every copy of reprise, so they need no token. They are served
// both at the root and beside each recording's page.
static bool send_built_in(struct exchange *exchange, const char *path)
{
    char id[ID_LENGTH + 1], tag[24];
    const char *name = after_id(path, "/r/", id);
    struct page page;
    name = name ? name : path;
    if (*name != '/' || !pages_find_built_in(name + 1, &page) ||
        (strstr(name, ".html") && strncmp(name, "/devtools/", strlen("/devtools/")) != 0))
        return false;
    snprintf(tag, sizeof tag, "\"%016" PRIx64 "\"", XXH3_64bits(page.content, page.size));
    char *known = http_header(exchange->connection, WSI_TOKEN_HTTP_IF_NONE_MATCH);
    exchange_add_header(exchange, "Cache-Control: no-cache");
    exchange_add_header(exchange, "ETag: %s", tag);
    exchange_respond_page(
        exchange, known && strstr(known, tag) ? HTTP_STATUS_NOT_MODIFIED : HTTP_STATUS_OK, page);
    free(known);
    return true;
}

static const char *const refusals[] = {
    [ACCESS_NO_TOKEN] = "the token is missing or wrong",
    [ACCESS_FOREIGN_ORIGIN] =
        "pages from other origins may not use the library; if this is its own page, "
        "make the proxy pass on the Host header",
};

static int status_of(enum access_state state)
{
    return state == ACCESS_NO_TOKEN ? HTTP_STATUS_UNAUTHORIZED : HTTP_STATUS_FORBIDDEN;
}

static enum method method_of(struct lws *connection)
{
    static const enum lws_token_indexes tokens[] = {
        [GET] = WSI_TOKEN_GET_URI, [POST] = WSI_TOKEN_POST_URI, [DELETE] = WSI_TOKEN_DELETE_URI};
    enum method method = GET;
    while (method < OTHER_METHOD && !lws_hdr_total_length(connection, tokens[method]))
        method++;
    return method;
}

void route_request(struct exchange *exchange, const char *path)
{
    enum method method = method_of(exchange->connection);
    char id[ID_LENGTH + 1] = "";
    const struct route *found = NULL;
    bool is_known = false;
    for (const struct route *route = routes; !found && route < routes + COUNT_OF(routes); route++) {
        if (is_for(route, path, id)) {
            is_known = true;
            found = route->method == method ? route : NULL;
        }
    }
    if (!is_known && method == GET && send_built_in(exchange, path))
        return;
    enum access_state state =
        found && found->is_open ? ACCESS_GRANTED : sign_in_check(exchange->connection);
    if (state == ACCESS_NO_TOKEN)
        exchange_add_header(exchange, "WWW-Authenticate: Bearer");
    if (state != ACCESS_GRANTED)
        exchange_refuse(exchange, status_of(state), "%s", refusals[state]);
    else if (found)
        found->answer(exchange, id);
    else if (is_known)
        exchange_refuse(exchange, HTTP_STATUS_METHOD_NOT_ALLOWED,
                        "that address does not take that method");
    else
        exchange_refuse(exchange, HTTP_STATUS_NOT_FOUND, "the library has no such address");
}

struct replay *route_websocket(struct lws *connection)
{
    enum access_state state = sign_in_check(connection);
    if (state != ACCESS_GRANTED) {
        http_refuse(connection, status_of(state), refusals[state]);
        return NULL;
    }
    char id[ID_LENGTH + 1], *path = http_header(connection, WSI_TOKEN_GET_URI);
    const char *end = path ? after_id(path, "/r/", id) : NULL;
    struct replay *replay = end && !*end ? replay_find(library_of(connection), id) : NULL;
    free(path);
    if (!replay)
        http_refuse(connection, HTTP_STATUS_CONFLICT, "that recording is not being replayed");
    return replay;
}
