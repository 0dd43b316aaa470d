// What shared code needs from a runtime to start a replay of one of its processes, to check what
// that replay sends, and to run it to its end. Each runtime fills this in, in its start.c.
#pragma once

#include "replayer/process/replica.h"
#include "replayer/process/responses.h"

struct start_ops {
    const char *agent_start, *agent_end; // the replay agent, a shared object

    // This is true if all threads share one timeline, and false if each that runs the user's code
    // has its own.
    bool threads_share_timeline;

    // This is true if the tape says when each wait ended, in an EVENT_STRETCH.
    bool stamps_waits;

    // This is true if its agent can replay TO_LIST_LOGS.
    bool lists_logs;

    // This names the ticks of the runtime's clock, such as "blocks". It is NULL if they are events.
    const char *tick_name;

    // A recording leaves out the engine, the module that recorder/runtime.h finds. This finds that
    // very file on this machine, and gives its path, to be freed. It fails with
    // ERROR_NOT_INSTALLED, and says what to install.
    char *(*find_installed)(const struct process *process, const struct module *module,
                            struct error *error);

    // This completes "process 1 ..." if the engine cannot be packed, and is else NULL.
    const char *why_not_packed;

    // Fills in the runtime's own part of the header, and adds any files that its agent reads. The
    // image has the process's modules by now. `installed` is the path that find_installed() gave,
    // or NULL if the recording is packed.
    bool (*prepare)(struct image *image, struct image_header *header, const struct run *run,
                    const char *installed, struct error *error);

    // Says whether a replay may run past the last event, to where the process really ended.
    bool (*may_run_on)(const struct run *run, const struct process *process);

    const struct response_shapes *responses;

    // Runs a parked process to the end of its tape, with all that a debugger adds to a replay.
    enum outcome (*run_to_end)(struct replica *replica, struct error *error);

    // `reprise doctor` records the runtime's program with these arguments, which end with NULL. It
    // then calls try_debugger(), and prints the claim after the runtime's title.
    struct {
        char *const *arguments;
        bool (*try_debugger)(struct reader *reader, const struct process *process,
                             struct error *error);
        const char *claim;
    } trial;
};
