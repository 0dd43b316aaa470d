// Serves one process of a recording over the Java Debug Wire Protocol. Each client has a thread,
// and on it a debugger of its own, since a JDWP client cannot be moved while it is paused.
#pragma once

#include "server/debugger/debugger.h"

struct jdwp_server;

struct jdwp_options {
    const char *host;
    int port;            // or USUAL_PORT
    const char *failure; // the point of the process's first failure, or NULL
    void (*on_error)(const char *text);
};

// Only binds the port.
struct jdwp_server *jdwp_open(struct jdwp_options options, struct error *error);

// Accepts clients from now on. `first` has been started, on a target that has `struct jdwp_ops`,
// and outlives the server. Each client begins at `opening`, or at the start if that is no point.
void jdwp_start(struct jdwp_server *server, const struct debugger *first, struct point opening);

const char *jdwp_address(const struct jdwp_server *server);
void jdwp_close(struct jdwp_server *server); // NULL is fine
