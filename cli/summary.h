// What `record` says at the end of a run that it has kept.
#pragma once

#include <stdbool.h>

// How long it may replay the run, to find where it failed.
enum search_wish { SEARCH_NEVER, SEARCH_BRIEFLY, SEARCH_TO_THE_END };

struct summary_wishes {
    enum search_wish search;
    bool hurries;                // so it looks for secrets only in the environment
    bool names_file;             // even if nothing failed
    int status;                  // the command's, which a file that stops early lacks
    const char *shown_as;        // in place of its path; or NULL
    struct secret_search *heard; // one that has followed the recording, or NULL
};

// Names the secrets in it. If it failed, also says what failed and how to open it, and on GitHub
// Actions writes that to the job's summary and an annotation.
void sum_up(const char *path, struct summary_wishes wishes);
