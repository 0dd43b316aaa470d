// Serves one JVM of a recording over the Java Debug Wire Protocol. Each client has a thread.
#pragma once

#include "replayer/jvm/search/history.h"
#include "server/http/socket.h"

#include <pthread.h>

enum { USUAL_JDWP_PORT = 5005, MOST_JDWP_CLIENTS = 16 };

struct jdwp_server {
    struct server_socket socket;
    const struct history *history;
    const char *at;      // start, end or a point
    const char *failure; // the point of the process's first, or NULL
    void (*on_trouble)(const char *text);

    pthread_t thread;
    struct jdwp_seat {
        const struct jdwp_server *server;
        int socket; // or 0 if the seat is free
        pthread_t thread;
        _Atomic bool has_left;
    } seats[MOST_JDWP_CLIENTS];
};

// The fields before `thread` must be set.
void jdwp_start(struct jdwp_server *server);
void jdwp_stop(struct jdwp_server *server);
