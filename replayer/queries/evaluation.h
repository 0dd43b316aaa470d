// An expression is evaluated in a copy of the present that is made for it alone. So it may do
// anything, and the next question sees none of that.
#pragma once

#include "replayer/process/replica.h"
#include "replayer/target/values.h"

enum { EVALUATION_SECONDS = 5 };

// Both are to be freed, even after a failure.
struct evaluated {
    char *text; // on one line
    char *json; // as the replay process gave it, so it may be unsound
};

// Gives the copy, whose time is running.
struct replica *evaluation_begin(struct replica *present, struct error *error);

// Frees the copy. If it has not answered, this words the error for the user. It gives
// `is_answered`.
bool evaluation_end(struct replica *copy, bool is_answered, struct error *error);
