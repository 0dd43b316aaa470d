// TCP sockets for a server. They are ours, not libwebsockets': it tells why a bind failed only in
// its log, and asked for 127.0.0.1 it may bind every interface.
#pragma once

#include "base/error.h"

struct server_socket {
    int fd; // non-blocking
    int port;
    bool is_private;
    bool is_exposed;  // to the network, so that a peer has no user
    char address[96]; // numeric, as in a URL: "127.0.0.1:9229" or "[::1]:9229"
    char last_refusal[256];
};

// `option` is the one by which the user chooses the port. A host that starts with '@' is private:
// "HOST:PORT" is then the name of an abstract Unix socket, which takes only this user's
// connections.
bool socket_listen(struct server_socket *server, const char *host, int port, const char *option,
                   struct error *error);

// The same, but USUAL_PORT takes `usual` if that is free, and else any.
enum { USUAL_PORT = -1 };
bool socket_listen_as_usual(struct server_socket *server, const char *host, int port, int usual,
                            const char *option, struct error *error);

// A non-blocking connection that sends small writes at once, or -1 if none is waiting.
int socket_accept(const struct server_socket *server);

// The same for a port that takes no password. On loopback it closes a connection that is not known
// to be this user's, and tells `on_refusal` why, though not twice in a row for the same reason.
int socket_accept_own(struct server_socket *server, void (*on_refusal)(const char *text));

// A connection to a private host, or -1.
int socket_connect_private(const char *host, int port);
