// The documents under /json by which debuggers find a target, in the shape that Node gives them.
#pragma once

#include "server/http/listener.h"

struct listed_target {
    char id[37]; // a random UUID; also the path of the WebSocket
    char *title;
};

struct discovery {
    ARRAY(struct listed_target) targets;
    int port;
    char *browser;
};

bool discovery_init(struct discovery *discovery, const struct listener_options *options,
                    struct error *error);
void discovery_free(struct discovery *discovery);

// Returns the JSON at `path`, which the caller frees, or NULL if there is none. Its links use
// `host`, the request's Host header, so that they also work through a forwarded port.
char *discovery_document(const struct discovery *discovery, const char *path, const char *host);
