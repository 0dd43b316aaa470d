// Follows the processes of a recording, from their handshake to their end.
#pragma once

#include "recorder/launcher/descendants.h"
#include "recorder/launcher/drain.h"
#include "recorder/launcher/handshake.h"
#include "recorder/sources/capture.h"
#include "recorder/sources/locator.h"

struct recorded_process {
    struct drain drain; // its ring is NULL once its tape is over
    const struct recorder_runtime *runtime;
    int pid;
    int watch; // a pidfd, or -1
    int status;
    bool complete;
    bool has_successor;            // a later process has its pid, and gets the status
    bool passed_a_test, has_error; // as its marks say
    int warnings;
    struct ring *late_notes; // of a JVM that outlives its tape, until it ends; or NULL

    // These last until its tape is over.
    char *directory;
    struct locator locator;
};

struct processes {
    const struct record_options *options;
    struct handshake_server handshakes;
    struct writer *writer;
    ARRAY(struct recorded_process) list; // by id
    pid_list build_tools;                // which run unrecorded
    struct source_capture capture;
    bool complete;
    bool has_gaps;       // something is missing from before the command ended
    uint64_t disk_limit; // the size that the disk allows the file just now
    bool full;           // the file has reached a limit, so nothing more is recorded
    bool is_disk_full;   // that limit was the disk's
    bool has_warned_of_limit;
    int refused;          // how many programs were turned away
    struct error refusal; // why the first was
};

// These functions fail only if writing the file does. The programs then run on unrecorded.

bool processes_accept(struct processes *processes, int connection, int pid, struct error *error);

// Stores what the processes have written. It ends the tapes of those that are over, or of all if
// `last` is set.
bool processes_drain(struct processes *processes, bool last, struct error *error);

// Takes the wait status of any pid, recorded or not.
bool processes_note_end(struct processes *processes, int pid, int wait_status, struct error *error);

// Marks the run, and the processes that still run, as ended by the time limit.
bool processes_note_timeout(struct processes *processes, struct error *error);

// Whether any tape is still being written.
bool processes_any_running(const struct processes *processes);

// Lets the processes that still run go on unrecorded.
void processes_release(struct processes *processes);

// Turns a wait status into an exit status, as a shell does.
int processes_exit_status(int wait_status);
