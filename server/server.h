// Serves a recorded process, with a target for each of its Workers: over the Chrome DevTools
// Protocol, over the Debug Adapter Protocol, as a timeline page, and if it is a JVM over JDWP.
#pragma once

#include "server/dap/stdio.h"
#include "server/http/listener.h"
#include "store/reader.h"

struct server_options {
    const char *host;
    int port, editor_port, jdwp_port;
    const struct process *process;
    int thread;               // the first target, which `at` is for
    const char *at;           // "start", "end" or a point
    const char *failure;      // the point of the first failure in the process, or NULL
    const char *failure_text; // for the console at that first pause, or NULL
    uint64_t memory;          // in bytes

    struct stdio_editor *editor; // the server ends when it leaves; or NULL

    void (*on_listening)(const struct server_options *options, const char *address,
                         const char *editor_address,
                         const char *jdwp_address); // the last may be NULL
    void (*on_error)(const char *text);             // with a move or a connection; on any thread
    bool opens_browser;
};

// The replay processes die with this one.
bool serve_recording(struct reader *reader, const struct server_options *options,
                     struct error *error);
