// Where a debugger opens a recording, which `debug` and `dap` choose alike.
#pragma once

#include "cli/command.h"
#include "server/server.h"

struct wishes {
    int process, worker;
    const char *at, *test;
    uint64_t memory; // or 0
};

#define OPENING_OPTIONS                                                                            \
    RUNTIME_OPTION, {"process", required_argument, NULL, 'p'},                                     \
        {"worker", required_argument, NULL, 'w'}, {"at", required_argument, NULL, 'a'},            \
        {"test", required_argument, NULL, 't'},                                                    \
    {                                                                                              \
        "memory", required_argument, NULL, 'm'                                                     \
    }

#define OPENING_HELP                                                                               \
    "  --at WHERE     where to pause first: start, end, failure, a point, or a timeline's link\n"  \
    "  --test NAME    open at the failure of this test; a part of its name will do\n"              \
    "  --process N    which process to debug (the one that failed, or else the first)\n"           \
    "  --worker N     which of its Workers to offer first; each is a target of its own\n"          \
    "  --memory SIZE  how much to use for checkpoints, such as 2GB (a quarter of the "             \
    "machine's)\n" RUNTIME_HELP

// For one of those options, just after next_option().
void take_wish(struct wishes *wishes, int option);

// Fills in what `serving` has about the recording, and serves it. Dies if that fails.
void serve_as_wished(struct reader *reader, struct wishes wishes, struct server_options *serving);
