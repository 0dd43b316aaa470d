// Serves a recorded Node process, with a target for each of its Workers, over the Chrome DevTools
// Protocol.
#pragma once

#include "store/reader.h"

struct cdp_options {
    const char *host;
    int port;
    int thread;           // the first target, which `at` is for
    const char *at;       // "start", "end" or a point
    const char *greeting; // for the console at that first pause, or NULL
    uint64_t memory;      // in bytes

    void (*on_listening)(const char *address);
    void (*on_trouble)(const char *text); // with a move, which the clients are told of too
};

// Returns only if it fails. The replay processes die with this one.
bool cdp_serve(struct reader *reader, const struct process *process,
               const struct cdp_options *options, struct error *error);
