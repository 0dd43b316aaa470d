// Accepts JDWP clients, and gives each a thread.
#include "server/jdwp/jdwp.h"

#include "base/threads.h"
#include "server/http/socket.h"
#include "server/jdwp/client.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum { USUAL_JDWP_PORT = 5005, MOST_CLIENTS = 16 };

struct connection {
    const struct jdwp_client_options *options; // or NULL if this slot is free
    int socket;
    pthread_t thread;
    _Atomic bool has_left;
};

struct jdwp_server {
    struct server_socket socket;
    struct jdwp_client_options clients;
    pthread_t thread; // once `clients.first` is set
    struct connection connections[MOST_CLIENTS];
};

struct jdwp_server *jdwp_open(struct jdwp_options options, struct error *error)
{
    struct jdwp_server *server = allocate(sizeof *server);
    if (!socket_listen_as_usual(&server->socket, options.host, options.port, USUAL_JDWP_PORT,
                                "--jdwp-port", error)) {
        free(server);
        return NULL;
    }
    server->clients.on_error = options.on_error;
    if (options.failure)
        server->clients.failure = point_of(options.failure);
    return server;
}

static void *serve_connection(void *context)
{
    struct connection *connection = context;
    jdwp_client_serve(connection->options, connection->socket);
    shutdown(connection->socket, SHUT_RDWR);
    connection->has_left = true;
    return NULL;
}

static void end_connection(struct connection *connection)
{
    shutdown(connection->socket, SHUT_RDWR);
    pthread_join(connection->thread, NULL);
    close(connection->socket);
    connection->options = NULL;
    connection->has_left = false;
}

static void add_connection(struct jdwp_server *server, int socket)
{
    for (size_t i = 0; i < MOST_CLIENTS; i++) {
        struct connection *connection = &server->connections[i];
        if (connection->has_left)
            end_connection(connection);
        if (connection->options)
            continue;
        connection->options = &server->clients;
        connection->socket = socket;
        connection->thread = start_thread(serve_connection, connection);
        return;
    }
    close(socket);
}

static void *accept_clients(void *context)
{
    struct jdwp_server *server = context;
    struct pollfd port = {.fd = server->socket.fd, .events = POLLIN | POLLRDHUP};
    while (poll(&port, 1, -1) < 0 || !(port.revents & (POLLHUP | POLLRDHUP))) {
        int socket = socket_accept_own(&server->socket, server->clients.on_error);
        if (socket >= 0)
            add_connection(server, socket);
    }
    return NULL;
}

void jdwp_start(struct jdwp_server *server, const struct debugger *first, struct point opening)
{
    server->clients.first = first;
    server->clients.opening = opening;
    server->thread = start_thread(accept_clients, server);
}

const char *jdwp_address(const struct jdwp_server *server)
{
    return server->socket.address;
}

void jdwp_close(struct jdwp_server *server)
{
    if (!server)
        return;
    shutdown(server->socket.fd, SHUT_RDWR);
    if (server->clients.first)
        pthread_join(server->thread, NULL);
    for (size_t i = 0; i < MOST_CLIENTS; i++)
        if (server->connections[i].options)
            end_connection(&server->connections[i]);
    close(server->socket.fd);
    free(server);
}
