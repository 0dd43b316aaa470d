// The documents under /json by which debuggers find a target, in the shape that Node gives them.
#pragma once

#include "server/http/listener.h"

struct target {
    char id[37]; // a random UUID; also the path of the WebSocket
    char *title;
};

struct directory {
    ARRAY(struct target) targets;
    int port;
    char *browser;
};

bool directory_init(struct directory *directory, const struct listener_options *options,
                    struct error *error);
void directory_free(struct directory *directory);

// Returns the JSON at `path`, which the caller frees, or NULL if there is none. Its links use
// `host`, the request's Host header, so that they also work through a forwarded port.
char *discovery_document(const struct directory *directory, const char *path, const char *host);
