// Tries whether this machine can record, replay and debug with one installation of a runtime.
#pragma once

#include "base/error.h"
#include "store/recording.h"

// Each function may be NULL.
struct doctor_listener {
    void (*checked)(const char *check, const struct error *error); // the error is NULL if it passed
    void (*found_runtime)(const struct process *process);
    void (*warn)(const char *text); // hears the recorder's warnings
};

// Checks the kernel and the processor, and then tries `program` on a small trial. Says whether all
// checks passed.
bool doctor_examine(const char *program, struct doctor_listener listener);

// Does the same silently, in a process of its own and with a time limit.
bool doctor_passes(const char *program);
