#include "base/threads.h"
#include "server/jdwp/session.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

static void *serve_seat(void *context)
{
    struct jdwp_seat *seat = context;
    serve_client(seat->server, seat->socket);
    shutdown(seat->socket, SHUT_RDWR);
    seat->has_left = true;
    return NULL;
}

static void clear_seat(struct jdwp_seat *seat)
{
    shutdown(seat->socket, SHUT_RDWR);
    pthread_join(seat->thread, NULL);
    close(seat->socket);
    seat->socket = 0;
    seat->has_left = false;
}

static void admit(struct jdwp_server *server, int socket)
{
    for (struct jdwp_seat *seat = server->seats; seat < server->seats + MOST_JDWP_CLIENTS; seat++) {
        if (seat->has_left)
            clear_seat(seat);
        if (seat->socket)
            continue;
        seat->server = server;
        seat->socket = socket;
        seat->thread = start_thread(serve_seat, seat);
        return;
    }
    close(socket);
}

static void *accept_clients(void *context)
{
    struct jdwp_server *server = context;
    for (struct pollfd port = {server->socket.fd, POLLIN | POLLRDHUP};
         poll(&port, 1, -1) < 0 || !(port.revents & (POLLHUP | POLLRDHUP));) {
        int socket = socket_accept_own(&server->socket, server->on_trouble);
        if (socket >= 0)
            admit(server, socket);
    }
    return NULL;
}

void jdwp_start(struct jdwp_server *server)
{
    server->thread = start_thread(accept_clients, server);
}

void jdwp_stop(struct jdwp_server *server)
{
    shutdown(server->socket.fd, SHUT_RDWR);
    pthread_join(server->thread, NULL);
    for (struct jdwp_seat *seat = server->seats; seat < server->seats + MOST_JDWP_CLIENTS; seat++)
        if (seat->socket)
            clear_seat(seat);
    close(server->socket.fd);
}
