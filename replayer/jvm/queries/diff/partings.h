// Finds where the paths of two runs part. Their threads must have been paired.
#pragma once

#include "replayer/jvm/queries/diff/paths.h"

enum parting_kind { PARTING_ABSENT, PARTING_BRANCH, PARTING_END, PARTING_NONE, PARTING_SWITCH };

struct parting {
    enum parting_kind kind;

    // These are indexes of steps, or NO_STEP_INDEX. A switch has only the first.
    size_t next[SIDES], last_common[SIDES];

    bool follows_meeting; // the thread had parted before, and met again
    int suspicion;        // of a switch that is a guess; the more, the likelier it is the cause
    char *reason;         // for that guess, to be freed; or NULL
};

// From this suspicion on, the same field was used in an order that the passing run never had.
enum { STRONG_SUSPICION = 5 };

// branches.c compares the lines of one thread of the failing run with those of its counterpart.
// `first` is where they first differ. If that may be harmless, `later` is where they differ in a
// way that is not, or else is a PARTING_NONE at the end of the failing thread.
void partings_of_thread(const struct path paths[SIDES], const struct path_thread *failing,
                        struct parting *first, struct parting *later);

// switches.c finds the first step at which another thread ran in each run.
struct parting partings_first_switch(const struct path paths[SIDES]);

// It also guesses which switch made the run fail. `effect` is the first step of the failing run
// that is known to have gone wrong.
struct parting partings_suspect_switch(const struct path paths[SIDES], size_t effect);
