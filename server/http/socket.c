#include "server/http/socket.h"

#include "server/http/peers.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static void turn_on(int fd, int level, int option)
{
    const int on = 1;
    setsockopt(fd, level, option, &on, sizeof on);
}

// A name such as localhost may have both kinds of address, and debuggers look for IPv4 first.
static const struct addrinfo *prefer_ipv4(const struct addrinfo *addresses)
{
    for (const struct addrinfo *each = addresses; each; each = each->ai_next)
        if (each->ai_family == AF_INET)
            return each;
    return addresses;
}

static bool learn_address(struct server_socket *server)
{
    struct sockaddr_storage bound = {0};
    socklen_t size = sizeof bound;
    char host[64], port[8];
    if (getsockname(server->fd, (struct sockaddr *)&bound, &size) != 0 ||
        getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return false;
    server->is_exposed = !address_is_loopback(&bound);
    server->port = (int)strtol(port, NULL, 10);
    snprintf(server->address, sizeof server->address,
             bound.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
    return true;
}

// Returns 0 or an errno.
static int listen_at(struct server_socket *server, const struct addrinfo *address)
{
    server->fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (server->fd < 0)
        return errno;
    turn_on(server->fd, SOL_SOCKET, SO_REUSEADDR);
    if (bind(server->fd, address->ai_addr, address->ai_addrlen) == 0 &&
        listen(server->fd, SOMAXCONN) == 0 && learn_address(server))
        return 0;
    int cause = errno;
    close(server->fd);
    return cause;
}

static bool explain(int cause, const char *host, int port, const char *option, struct error *error)
{
    switch (cause) {
    case EADDRINUSE:
        return fail(error, "port %d on %s is in use; choose another with %s (0 finds one)", port,
                    host, option);
    case EACCES:
        return fail(error, "port %d is privileged; choose one above 1023 with %s", port, option);
    case EADDRNOTAVAIL:
    case EAFNOSUPPORT:
        return fail(error, "%s is not an address of this machine; choose another with --host",
                    host);
    default:
        return fail(error, "cannot listen on port %d of %s (%s); check --host and %s", port, host,
                    strerror(cause), option);
    }
}

static socklen_t private_address(struct sockaddr_un *address, const char *host, int port)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    snprintf(address->sun_path, sizeof address->sun_path, "%s:%d", host, port);
    size_t size = offsetof(struct sockaddr_un, sun_path) + strlen(address->sun_path);
    *address->sun_path = 0;
    return (socklen_t)size;
}

static bool listen_privately(struct server_socket *server, const char *host, int port)
{
    struct sockaddr_un address;
    socklen_t size = private_address(&address, host, port);
    *server =
        (struct server_socket){.fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0),
                               .port = port,
                               .is_private = true};
    snprintf(server->address, sizeof server->address, "%s:%d", host, port);
    if (server->fd < 0)
        return false;
    if (bind(server->fd, (struct sockaddr *)&address, size) == 0 &&
        listen(server->fd, SOMAXCONN) == 0)
        return true;
    close(server->fd);
    return false;
}

int socket_connect_private(const char *host, int port)
{
    struct sockaddr_un address;
    socklen_t size = private_address(&address, host, port);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, size) == 0)
        return fd;
    close(fd);
    return -1;
}

bool socket_listen(struct server_socket *server, const char *host, int port, const char *option,
                   struct error *error)
{
    if (port < 0 || port > UINT16_MAX)
        return fail(error, "there is no port %d; give %s a number from 0 to 65535", port, option);
    if (*host == '@')
        return listen_privately(server, host, port) || explain(errno, host, port, option, error);

    char service[8];
    snprintf(service, sizeof service, "%d", port);
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *addresses;
    int status = getaddrinfo(host, service, &hints, &addresses);
    if (status != 0)
        return fail(error, "cannot find the host '%s' (%s); give --host an address of this machine",
                    host, gai_strerror(status));

    int cause = listen_at(server, prefer_ipv4(addresses));
    freeaddrinfo(addresses);
    return cause == 0 || explain(cause, host, port, option, error);
}

static bool is_from_this_user(int fd)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

bool socket_listen_as_usual(struct server_socket *server, const char *host, int port, int usual,
                            const char *option, struct error *error)
{
    return (port == USUAL_PORT && socket_listen(server, host, usual, option, error)) ||
           socket_listen(server, host, port == USUAL_PORT ? 0 : port, option, error);
}

int socket_accept(const struct server_socket *server)
{
    int fd = accept4(server->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd >= 0 && server->is_private && !is_from_this_user(fd)) {
        close(fd);
        return -1;
    }
    if (fd >= 0 && !server->is_private)
        turn_on(fd, IPPROTO_TCP, TCP_NODELAY);
    return fd;
}

static void explain_refusal(struct server_socket *server, enum peer_state state, uid_t user,
                            void (*on_refusal)(const char *text))
{
    char text[sizeof server->last_refusal];
    if (state == PEER_KNOWN)
        snprintf(text, sizeof text,
                 "refused a connection to %s from user %u; only user %u, who started this, may "
                 "connect",
                 server->address, user, geteuid());
    else
        snprintf(text, sizeof text,
                 "refused a connection to %s, since neither sock_diag nor /proc/net/tcp says whose "
                 "it is; --host 0.0.0.0 lets everyone in",
                 server->address);
    if (strcmp(text, server->last_refusal) != 0)
        on_refusal(text);
    memcpy(server->last_refusal, text, sizeof text);
}

int socket_accept_own(struct server_socket *server, void (*on_refusal)(const char *text))
{
    int fd = socket_accept(server);
    if (fd < 0 || server->is_private || server->is_exposed)
        return fd;
    uid_t user = 0;
    enum peer_state state = peer_find_user(fd, &user);
    if (state == PEER_KNOWN && user == geteuid())
        return fd;
    if (state != PEER_GONE)
        explain_refusal(server, state, user, on_refusal);
    close(fd);
    return -1;
}
