// Runs a command again and again, until a run is worth keeping.
#pragma once

#include "recorder/record.h"

struct attempt {
    int number; // from 1; 0 if none was kept
    struct record_result result;
    bool kept;
};

struct attempts {
    int most, at_once;
    const char *path;
    bool overwrite;

    void (*announce)(void *context, int number);

    // Called in a process of its own, with the number filled in. It leaves a file at `path` only if
    // it says that it kept one, and fails only if reprise itself does.
    bool (*make)(void *context, const char *path, struct attempt *attempt, struct error *error);
    void *context;
};

// Runs that overlap get no input, and only the output of the one that is kept is shown. `*made`
// counts those that came to their end.
bool make_attempts(const struct attempts *attempts, struct attempt *kept, int *made,
                   struct error *error);
