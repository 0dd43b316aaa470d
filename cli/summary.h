// What `record` says at the end of a run that it has kept.
#pragma once

#include <stdbool.h>

struct summary_wishes {
    bool searches; // for failures
    bool hurries;  // so it looks for secrets only in the environment
    bool passed;
    struct secret_search *heard; // one that has followed the recording, or NULL
};

// Names the secrets in it. If it failed, also says what failed and how to open it, and on GitHub
// Actions writes that to the job's summary and an annotation.
void sum_up(const char *path, struct summary_wishes wishes);
