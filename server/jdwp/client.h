// One client of the JDWP server.
#pragma once

#include "server/debugger/debugger.h"

// What all clients have in common.
struct jdwp_client_options {
    const struct debugger *first;
    struct point opening, failure; // either may be no point
    void (*on_error)(const char *text);
};

// Returns when the client has left, or the socket has been shut down.
void jdwp_client_serve(const struct jdwp_client_options *options, int socket);
