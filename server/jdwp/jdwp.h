// Serves one JVM of a recording over the Java Debug Wire Protocol, to one client at a time.
#pragma once

#include "store/reader.h"

enum { DEFAULT_JDWP_PORT = 5005 };

struct jdwp_options {
    const char *host;
    int port;
    const char *at;      // start, end or a point
    const char *failure; // the point of the process's first, or NULL
    void (*on_listening)(const char *address);
    void (*on_trouble)(const char *text);
};

// Returns only if it fails.
bool serve_jdwp(struct reader *reader, const struct process *process,
                const struct jdwp_options *options, struct error *error);
