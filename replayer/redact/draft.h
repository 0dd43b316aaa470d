// A *draft* is a nameless copy of a recording with stand-ins, on which trials are run.
#pragma once

#include "replayer/redact/survey.h"

struct draft_plan {
    struct survey *survey;
    const char *path;      // beside which it is made
    const text_list *kept; // the values of the suspects that are put back
    bool keeps_sure;       // those values too, in a draft that only serves to find a cause
    int only;              // the one process whose tape it needs, or 0
};

// Those that it replaces. The list does not own their texts.
secret_list draft_secrets(struct draft_plan plan);

struct reader *draft_make(struct draft_plan plan, struct error *error);
