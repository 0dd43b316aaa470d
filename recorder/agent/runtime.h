// All that the recording agent needs from a runtime. Each runtime defines its hooks with
// AGENT_RUNTIME, in its own recording/start.c, and the linker gathers them.
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct agent_runtime {
    const char *name; // of its executable, and of its row in recorder/runtimes.c

    // Says whether this process is the runtime. It runs in every program, so it must be quick. If
    // so, it loads any library that the launcher has to know of.
    bool (*detect)(void);

    // Runs in every program, while the agent is still in its environment. It may start the program
    // anew with other arguments. It may be NULL.
    void (*adjust_command)(char **argv);

    // Runs in place of start() if the launcher does not record this process. It may be NULL.
    void (*run_unrecorded)(char **argv);

    // Hooks the runtime, puts the calling thread on the tape, and starts to note how the process
    // ends. `symbols` is what the launcher's resolve() found. Gives NULL, or what went wrong.
    const char *(*start)(const void *symbols);
};

#define AGENT_RUNTIME(variable)                                                                    \
    __attribute__((used, section("agent_runtimes"),                                                \
                   aligned(8))) static const struct agent_runtime variable

// The runtime whose executable has this file name, or NULL.
const struct agent_runtime *agent_runtime_named(const char *name);
