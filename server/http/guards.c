#include "server/http/guards.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

const char *host_port(const char *host)
{
    const char *bracket = strchr(host, ']');
    return strchrnul(bracket ? bracket : host, ':');
}

static bool is_address(int family, const char *text, size_t size)
{
    char copy[INET6_ADDRSTRLEN];
    struct in6_addr parsed;
    return snprintf(copy, sizeof copy, "%.*s", (int)size, text) < (int)sizeof copy &&
           inet_pton(family, copy, &parsed) == 1;
}

bool host_is_allowed(const char *host)
{
    const char *port = host_port(host);
    if (*port && strspn(port + 1, "0123456789") != strlen(port + 1))
        return false;

    size_t size = (size_t)(port - host);
    if (size > 2 && host[0] == '[' && host[size - 1] == ']')
        return is_address(AF_INET6, host + 1, size - 2);
    return is_address(AF_INET, host, size) ||
           (size == strlen("localhost") && strncasecmp(host, "localhost", size) == 0);
}

bool origin_is_browsers_devtools(const char *origin)
{
    return strcmp(origin, "devtools://devtools") == 0;
}

bool origin_is_allowed(const char *origin, const char *host)
{
    const char *scheme = "http://";
    if (strncmp(origin, scheme, strlen(scheme)) == 0)
        return strcasecmp(origin + strlen(scheme), host) == 0;
    return !*origin || origin_is_browsers_devtools(origin);
}
