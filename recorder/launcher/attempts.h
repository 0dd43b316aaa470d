// Runs a command again and again, until a run is worth keeping.
#pragma once

#include "recorder/launcher/record.h"

struct attempt {
    int number; // from 1
    struct record_result result;
    bool is_last;                 // no more are to be made
    struct error recording_error; // what went wrong with its recording; or empty
};

struct attempts {
    int most, at_once;
    const char *path; // or NULL if they are not recorded

    void (*announce)(void *context, int number);

    // Runs the command once, in a process of its own. `attempt->number` is already set. Only the
    // last attempt may leave a file at `path`.
    void (*make)(void *context, const char *path, struct attempt *attempt);
    void *context;
};

// Runs that overlap get no input, and only the output of the last is shown. `*made` counts the runs
// that finished. If the last run has no recording error, it gets that of an earlier run. Gives
// false if a run could not be made.
bool attempts_run(const struct attempts *attempts, struct attempt *kept, int *made,
                  struct error *error);
