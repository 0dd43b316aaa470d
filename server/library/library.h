// A team's library of recordings: an HTTP server that takes uploads, lists them, and replays them
// for browsers. It has one thread. Whatever reads a recording is a child process, so an upload can
// neither stall nor crash it.
#pragma once

#include "base/error.h"

#include <stdint.h>

struct library_options {
    const char *directory, *token;
    const char *host;
    int port;
    const char *certificate, *key; // PEM files; or NULL for plain HTTP

    int most_replays;
    uint64_t replay_memory, largest_upload, most_bytes;
    int64_t idle_ms;
    int64_t retention_ms; // or 0, for ever

    void (*on_listening)(const char *url);
    __attribute__((format(printf, 1, 2))) void (*say)(const char *format, ...);
};

// Serves until SIGINT or SIGTERM. The caller then exits, which ends the children.
bool library_serve(const struct library_options *options, struct error *error);
