#include "server/library/sign_in.h"

#include "server/library/access.h"
#include "server/library/quotas.h"

// A browser shares cookies among the ports of a host, so the name has the port in it.
#define COOKIE_NAME "reprise_%d="

static bool shows_token(struct lws *connection)
{
    static const char scheme[] = "Bearer ";
    char *header = http_header(connection, WSI_TOKEN_HTTP_AUTHORIZATION);
    bool shows = header && strncasecmp(header, scheme, strlen(scheme)) == 0 &&
                 token_matches(library_of(connection)->options->token, header + strlen(scheme));
    free(header);
    return shows;
}

static bool shows_pass(struct lws *connection)
{
    const struct library *library = library_of(connection);
    char *name = format_text(COOKIE_NAME, library->port);
    char *cookies = http_header(connection, WSI_TOKEN_HTTP_COOKIE);
    bool shows = false;
    for (char *rest = cookies; rest && !shows;) {
        const char *cookie = strsep(&rest, "; ");
        shows = strncmp(cookie, name, strlen(name)) == 0 &&
                pass_is_valid(library->options->token, cookie + strlen(name), time(NULL));
    }
    free(cookies);
    free(name);
    return shows;
}

// SameSite still lets a page on another port, or in a sibling domain, send the cookie.
static bool comes_from_elsewhere(struct lws *connection)
{
    char *origin = http_header(connection, WSI_TOKEN_ORIGIN);
    char *host = http_header(connection, WSI_TOKEN_HOST);
    const char *slashes = origin ? strstr(origin, "://") : NULL;
    bool foreign = origin && !(slashes && host && strcasecmp(slashes + strlen("://"), host) == 0);
    free(origin);
    free(host);
    return foreign;
}

enum access_state sign_in_check(struct lws *connection)
{
    if (shows_token(connection))
        return ACCESS_GRANTED;
    if (!shows_pass(connection))
        return ACCESS_NO_TOKEN;
    return comes_from_elsewhere(connection) ? ACCESS_FOREIGN_ORIGIN : ACCESS_GRANTED;
}

// SameSite is Lax, so that a link in a chat or a CI log opens without the form. If TLS ends at a
// proxy, only the Origin header shows it.
static void set_cookie(struct exchange *exchange, const char *pass, int seconds)
{
    char *origin = http_header(exchange->connection, WSI_TOKEN_ORIGIN);
    bool is_secure = lws_is_ssl(exchange->connection) ||
                     (origin && strncmp(origin, "https:", strlen("https:")) == 0);
    exchange_add_header(
        exchange, "Set-Cookie: " COOKIE_NAME "%s; Max-Age=%d; Path=/; HttpOnly; SameSite=Lax%s",
        library_of(exchange->connection)->port, pass, seconds, is_secure ? "; Secure" : "");
    exchange_respond_json(exchange, HTTP_STATUS_OK, json_object());
    free(origin);
}

// Signing in needs the token itself. If a pass could get a new pass, it would never expire.
void sign_in(struct exchange *exchange, const char *id)
{
    (void)id;
    if (!shows_token(exchange->connection)) {
        exchange_refuse(exchange, HTTP_STATUS_FORBIDDEN, "signing in takes the token");
        return;
    }
    char *pass =
        pass_make(library_of(exchange->connection)->options->token, time(NULL) + SIGN_IN_SECONDS);
    set_cookie(exchange, pass, SIGN_IN_SECONDS);
    free(pass);
}

void sign_out(struct exchange *exchange, const char *id)
{
    (void)id;
    set_cookie(exchange, "", 0);
}
