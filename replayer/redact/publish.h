// Writes the redacted copy: the last draft, with what the program wrote in its trials in place of
// what it had written.
#pragma once

#include "replayer/redact/scrubber.h"
#include "replayer/redact/trial.h"
#include "store/writer.h"

struct publish_plan {
    struct reader *draft;
    const echo_list *echoes;
    struct trial *trials;            // indexed by process; each one's copy ends where its trial did
    const struct scrubber *scrubber; // the one that made the draft
    bool is_nameless;
    bool keeps_marks; // the marks are copied, since they can hold no secret
};

// Returns a writer that has not been flushed.
struct writer *publish_copy(struct publish_plan plan, const char *path, bool overwrite,
                            struct error *error);
