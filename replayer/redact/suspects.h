// Finds the suspects without which a process takes another way, so that only those are put back.
#pragma once

#include "replayer/redact/draft.h"

// It starts zeroed but for the first two.
struct acquittal {
    struct survey *survey;
    const char *path; // for drafts
    text_list kept;   // the values that are put back
    int trials;       // made so far
};

// The process has diverged at the event `*end`. This moves that on as far as putting suspects back
// can, perhaps to WHOLE_TAPE.
bool suspects_acquit(struct acquittal *acquittal, int process, uint64_t *end, struct error *error);

// Gives the name of a secret of any class without which it diverges there, or NULL. Nothing is put
// back.
const char *suspects_blame(struct acquittal *acquittal, int process, uint64_t end);
