// Finds the suspects without which a process diverges, by bisection, so that only those are put
// back.
#pragma once

#include "replayer/redact/draft.h"

// Set the first two fields, and leave the rest zeroed.
struct suspect_search {
    struct survey *survey;
    const char *path; // for drafts
    bool is_nameless; // likewise
    text_list kept;   // the values that are put back
    int trials;       // how many have been run
};

// The process has diverged at the event `*end`. This puts back the suspects that it needs, and
// moves `*end` as far as they let it replay, perhaps to WHOLE_TAPE.
bool suspects_put_back(struct suspect_search *suspects, int process, uint64_t *end,
                       struct error *error);

// Returns the name of a secret, sure or suspect, without which the process diverges at `end`, or
// NULL. Nothing is put back.
const char *suspects_blame(struct suspect_search *suspects, int process, uint64_t end);
