// What `record` says at the end of a run that it has kept.
#pragma once

#include <stdbool.h>

// This says how long `record` may replay the run to find where it failed.
enum search_effort { SEARCH_NEVER, SEARCH_BRIEFLY, SEARCH_TO_THE_END };

struct summary_options {
    enum search_effort search;
    bool hurries;                        // secrets are looked for only in the environment
    bool names_file;                     // the file is named even if nothing failed
    int status;                          // the command's, which a file that stops early lacks
    const char *shown_as;                // in place of its path; or NULL
    struct secret_search *secret_search; // one that has followed the recording, or NULL
};

// Names the secrets in it. If it failed, also says what failed and how to open it, and on GitHub
// Actions writes that to the job's summary and an annotation.
void summary_print(const char *path, struct summary_options options);
