// Listening sockets. We make them ourselves, because libwebsockets tells why a bind failed only in
// its log, and may bind every interface when it is asked for 127.0.0.1.
#pragma once

#include "base/error.h"

struct server_socket {
    int fd; // non-blocking
    int port;
    bool is_private;
    bool is_exposed;  // it is not on loopback, so a peer's user cannot be checked
    char address[96]; // numeric, as in a URL: "127.0.0.1:9229" or "[::1]:9229"
    char last_refusal[256];
};

// Starts listening. `option` is the command-line option that chooses the port, for error messages.
// A host that starts with '@' is private: "HOST:PORT" then names an abstract Unix socket, which
// accepts only this user's connections.
bool socket_listen(struct server_socket *server, const char *host, int port, const char *option,
                   struct error *error);

// Does the same, but if `port` is USUAL_PORT it tries `usual` first, and then any free port.
enum { USUAL_PORT = -1 };
bool socket_listen_as_usual(struct server_socket *server, const char *host, int port, int usual,
                            const char *option, struct error *error);

// Returns a non-blocking connection that sends small writes at once, or -1 if none is waiting.
int socket_accept(const struct server_socket *server);

// Does the same for a port that has no password. On loopback it closes a connection that is not
// known to be this user's, and tells `on_refusal` why, though not twice in a row for the same
// reason.
int socket_accept_own(struct server_socket *server, void (*on_refusal)(const char *text));

// Connects to a private host. Returns the descriptor, or -1.
int socket_connect_private(const char *host, int port);
