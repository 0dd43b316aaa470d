// A *draft* is a temporary copy of a recording in which stand-ins replace the secrets. Trials
// replay it.
#pragma once

#include "replayer/redact/survey.h"

struct draft_plan {
    struct survey *survey;
    const char *path;      // the draft is made in this file's folder, and has no name
    bool is_nameless;      // the copy is, so the draft is made in a temporary folder
    const text_list *kept; // the values of the suspects that are put back
    // `kept` may also hold sure secrets. Such a draft only serves to explain a divergence.
    bool keeps_sure;
    int only; // the only process whose tape is copied; or 0 for all
};

// Returns the secrets that the draft replaces. The list does not own their texts.
secret_list draft_secrets(struct draft_plan plan);

struct reader *draft_make(struct draft_plan plan, struct error *error);
