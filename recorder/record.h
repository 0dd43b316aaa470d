// Runs a command and records the Node processes under it. Whatever goes wrong with the recording
// once the command has started, the command runs on as it would have.
#pragma once

#include "store/error.h"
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

struct record_options {
    char **command; // ends with NULL
    const char *path;
    bool overwrite;
    bool counted; // count blocks, so that stack overflows and timeouts replay exactly
    bool pack;    // embed the runtime
    bool chaotic;
    uint64_t chaos_seed;
    uint64_t max_size;  // of the file, or 0
    int64_t timeout_ms; // or 0
    bool drops_pass;    // the caller removes the file of a run that passes, so it is not finished
    const struct listener *listener; // or NULL

    // Told at once of anything that the recording will lack.
    void (*warn)(const char *text);

    // Says whether a Node of an unknown version works. Without it, any is tried.
    bool (*probe)(const char *node);
};

enum { STATUS_TIMED_OUT = 124 }; // as from timeout(1)

// Sent to the recording process, it ends the run as the time limit does.
enum { TIME_IS_UP_SIGNAL = SIGALRM };

struct record_result {
    int status;     // the command's, or STATUS_UNKNOWN if it never ran
    bool cancelled; // someone asked us to end
};

// False if reprise itself failed. The signals that it passes on stay blocked afterwards.
bool record_command(const struct record_options *options, struct record_result *result,
                    struct error *error);

// Whether this kernel can trap a process's system calls for it.
bool kernel_can_record(struct error *error);
