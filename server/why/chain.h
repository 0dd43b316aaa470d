// A chain is the answer of `why`: the steps from an effect back to its cause, and a summary.
#pragma once

#include "server/queries/query.h"

enum { CHAIN_MOST_STEPS = 12 };

// The pattern of a chain that leads to where a value came from, which is no guess.
#define ORIGIN_PATTERN "origin"

// An input of a step that the chain does not follow.
struct chain_other {
    char *expression, *value;
};

// All its texts are the chain's to free.
struct chain_step {
    struct point point; // whose innermost frame is on that line
    uint64_t attempt;   // at a test, that the running task is known to work for; or 0
    char *url;
    int line;
    char *source;  // the line's text, or NULL if the recording lacks it
    char *text;    // a short sentence that says what happened here, such as "`limit` was set to 1"
    char *value;   // a preview, or NULL
    bool is_guess; // the link from the step that it explains is likely, and not a fact
    bool is_aside; // it is not on the way to the cause
    size_t explains; // the number of that step, from 1; or 0 for the first
    ARRAY(struct chain_other) others;
};

struct chain {
    ARRAY(struct chain_step) steps;
    char *summary;
    const char *pattern; // a usual cause that was recognised, such as "leaked-state"; or NULL
    size_t cause;        // the number of the step that the summary blames, or 0
    bool is_guess;       // that this step is the cause
    char *lost;          // why the trail ends before its origin, or NULL
};

void chain_free(struct chain *chain);
