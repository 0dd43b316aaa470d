// The processes of a recording, from their greeting to their end.
#pragma once

#include "recorder/admission.h"
#include "recorder/drain.h"
#include "recorder/node/locator.h"
#include "recorder/originals.h"

struct recorded {
    struct drain drain; // its ring is NULL once its tape is over
    int pid;
    int watch; // a pidfd, or -1
    int status;
    bool complete;
    bool passed_a_test, has_error; // as its marks say
    int warnings;
    struct ring *late_notes; // of a JVM that outlives its tape, until it ends; or NULL

    // These last until its tape is over.
    char *directory;
    struct locator locator;
};

struct processes {
    const struct record_options *options;
    struct reception reception;
    struct writer *writer;
    ARRAY(struct recorded) list; // by id
    struct originals originals;
    bool complete;
    bool full;            // the file has reached its limit, so nothing more is recorded
    struct error refusal; // why the last Node to be turned away was
};

// Each of these fails only if the file does. The programs then run on unrecorded.

// `quietly` leaves it to the caller to say why a process was turned away.
bool processes_admit(struct processes *processes, int connection, int pid, bool quietly,
                     struct error *error);

// Stores what they have written, and ends the tapes of those that are over, or of all if `last`.
bool processes_drain(struct processes *processes, bool last, struct error *error);

// A wait status for any pid, recorded or not.
bool processes_note_end(struct processes *processes, int pid, int wait_status, struct error *error);

// Marks the run, and those that still run, as ended by the time limit.
bool processes_note_timeout(struct processes *processes, struct error *error);

// Lets those that still run go on unrecorded.
void processes_release(struct processes *processes);

// As the shell gives it.
int status_of(int wait_status);
