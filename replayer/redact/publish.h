// Writes the redacted copy: the last draft, with what the program wrote in its trials in place of
// what it had written.
#pragma once

#include "replayer/redact/scrubber.h"
#include "replayer/redact/trial.h"
#include "store/writer.h"

struct edition {
    struct reader *draft;
    const echo_list *echoes;
    struct trial *trials;            // by process; the copy of each ends where its trial does
    const struct scrubber *scrubber; // that the draft was made with
    bool keeps_marks;                // as they are, since there is no secret that they could hold
};

// Gives a writer that has not been flushed.
struct writer *edition_write(struct edition edition, const char *path, bool overwrite,
                             struct error *error);
