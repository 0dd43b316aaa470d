// Runs a command and records the Node and Java processes under it. Whatever goes wrong with the
// recording, the command runs as it would have.
#pragma once

#include "base/error.h"
#include "store/event.h"
#include "store/recording.h"

#include <signal.h>

// A listener is called for each process, event and file as it is stored.
struct listener {
    void *context;
    void (*process)(void *context, const struct process *process);
    void (*event)(void *context, const struct event *event);
    void (*file)(void *context, const uint8_t *data, size_t size);
};

// With KEEP_FAILED, a run that passes leaves no file. With KEEP_FLAKY it does, and the caller
// decides whether to keep it.
enum keep { KEEP_ALWAYS, KEEP_FAILED, KEEP_FLAKY };

struct record_options {
    char **command;         // ends with NULL
    const char *path;       // or NULL to run it unrecorded, for the reason that is in the error
    const char *final_path; // to which the caller may move the file; or NULL
    bool overwrite;
    bool counted;             // count blocks, so that stack overflows and timeouts replay exactly
    bool pack;                // embed the runtime
    bool records_build_tools; // such as Gradle's daemon, which are otherwise left out
    bool chaotic;
    uint64_t chaos_seed;
    uint64_t max_size;  // of the file, or 0
    int64_t timeout_ms; // or 0
    enum keep keep;
    bool is_one_of_many;             // if so, TIME_IS_UP_SIGNAL ends the run
    const struct listener *listener; // or NULL

    // This is called at once for anything that a process's tape will lack.
    void (*warn)(const char *text);

    // Says whether a runtime of an unknown version works. If it is NULL, every version is accepted.
    bool (*probe)(const char *node);
};

enum { STATUS_TIMED_OUT = 124 }; // as from timeout(1)

// When the recording process gets this signal, it ends the run as the time limit does.
enum { TIME_IS_UP_SIGNAL = SIGALRM };

// The system's libraries take a few megabytes, and Node some tens.
enum { LEAST_FILE_SIZE = 8 << 20, LEAST_PACKED_FILE_SIZE = 128 << 20 };

struct record_result {
    int status;     // the command's, or a shell's if it could not be started
    bool has_run;   // it was started
    bool cancelled; // a signal asked reprise to end
    bool has_file;
    bool has_gaps; // some of what happened before the command ended is not in the file
};

// Gives false if the command could not be started, or if something other than the command kept it
// from being fully recorded. The error is then the one warning for the user, and there may still be
// a file. The signals that this passes on stay blocked afterwards.
bool record_command(const struct record_options *options, struct record_result *result,
                    struct error *error);

// Whether this kernel can trap a process's system calls for it.
bool record_check_kernel(struct error *error);
