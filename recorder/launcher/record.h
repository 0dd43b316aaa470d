// Runs a command and records the Node and Java processes under it. Whatever goes wrong with the
// recording, the command runs as it would have.
#pragma once

#include "base/error.h"
#include "store/event.h"
#include "store/recording.h"

#include <signal.h>

// Hears each process, event and file as it is stored.
struct listener {
    void *context;
    void (*process)(void *context, const struct process *process);
    void (*event)(void *context, const struct event *event);
    void (*file)(void *context, const uint8_t *data, size_t size);
};

// With KEEP_FAILED, a run that passes leaves no file. With KEEP_FLAKY it does, for the caller to
// judge.
enum keep { KEEP_ALWAYS, KEEP_FAILED, KEEP_FLAKY };

struct record_options {
    char **command;         // ends with NULL
    const char *path;       // or NULL to run it unrecorded, for the reason that is in the error
    const char *final_path; // to which the caller may move the file; or NULL
    bool overwrite;
    bool counted; // count blocks, so that stack overflows and timeouts replay exactly
    bool pack;    // embed the runtime
    bool chaotic;
    uint64_t chaos_seed;
    uint64_t max_size;  // of the file, or 0
    int64_t timeout_ms; // or 0
    enum keep keep;
    bool is_one_of_many;             // so it heeds TIME_IS_UP_SIGNAL
    const struct listener *listener; // or NULL

    // Told at once of anything that a process's tape will lack.
    void (*warn)(const char *text);

    // Says whether a Node of an unknown version works. Without it, any is tried.
    bool (*probe)(const char *node);
};

enum { STATUS_TIMED_OUT = 124 }; // as from timeout(1)

// Sent to the recording process, it ends the run as the time limit does.
enum { TIME_IS_UP_SIGNAL = SIGALRM };

// The system's libraries take a few megabytes, and Node some tens.
enum { LEAST_FILE_SIZE = 8 << 20, LEAST_PACKED_FILE_SIZE = 128 << 20 };

struct record_result {
    int status;     // the command's, or a shell's if it could not be started
    bool has_run;   // it was started
    bool cancelled; // someone asked us to end
    bool has_file;
    bool has_gaps; // some of what happened before the command ended is not in the file
};

// False if the command could not be started, or was not recorded as a whole for a reason that lies
// outside it: the error is then the one warning for the user. There may be a file even so. The
// signals that it passes on stay blocked afterwards.
bool record_command(const struct record_options *options, struct record_result *result,
                    struct error *error);

// Whether this kernel can trap a process's system calls for it.
bool record_check_kernel(struct error *error);
