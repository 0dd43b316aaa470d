// Copies a recording with stand-ins for its secrets. The program is run again on the stand-ins, and
// what it then writes takes the place of what it wrote.
#pragma once

#include "replayer/secrets/secrets.h"

// It goes up whenever a copy would lose more than it did. The first release wrote none.
#define REDACTION_RULES "2"

struct redaction {
    const char *path;
    bool overwrite;
    uint64_t memory;                // for finding the copy's failures
    void (*tell)(const char *text); // why a process does not replay to its end
};

// Unless it succeeds, there is no file. A process that takes another way with the stand-ins is cut
// off there, and `*whole` is then false.
bool redact_recording(struct reader *reader, const secret_list *secrets,
                      const struct redaction *redaction, bool *whole, struct error *error);
