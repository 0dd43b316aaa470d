// Runs a command again and again, until a run is worth keeping.
#pragma once

#include "recorder/launcher/record.h"

struct attempt {
    int number; // from 1
    struct record_result result;
    bool is_last;                 // no more are to be made
    struct error recording_error; // with its recording; or empty
};

struct attempts {
    int most, at_once;
    const char *path; // or NULL if they are not recorded

    void (*announce)(void *context, int number);

    // Called in a process of its own, with the number filled in. Only the last may leave a file at
    // `path`.
    void (*make)(void *context, const char *path, struct attempt *attempt);
    void *context;
};

// Runs that overlap get no input, and only the output of the last is shown. `*made` counts those
// that came to their end. If the last had no trouble, it is given that of an earlier one. False if
// a run could not be made.
bool attempts_run(const struct attempts *attempts, struct attempt *kept, int *made,
                  struct error *error);
