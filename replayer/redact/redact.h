// Copies a recording with stand-ins for its secrets. The program is run again on the stand-ins, and
// what it then writes takes the place of what it wrote. That run may show more secrets, inside what
// the program decrypts or unpacks, or need a suspect back, and is then repeated.
#pragma once

#include "replayer/redact/secrets.h"

// It goes up whenever a copy would lose more than it did. The first release wrote none.
#define REDACTION_RULES "2"

struct redaction {
    const char *path;
    bool overwrite;
    struct secret_wishes wishes;
    uint64_t memory;                // for finding the copy's failures
    void (*tell)(const char *text); // why a process does not replay to its end
};

struct redacted {
    secret_list replaced;
    secret_list kept;     // the suspects that the run depends on
    secret_list excepted; // as the user has asked
    bool is_whole;        // no process had to be cut off
};

// Unless it succeeds, there is no file. `*result` is to be freed in any case.
bool redact_recording(struct reader *reader, const struct redaction *redaction,
                      struct redacted *result, struct error *error);

void redacted_free(struct redacted *result);

// Whether a redacted copy says that it has kept a secret of that name.
bool run_keeps_secret(const struct run *run, const char *name);

// Whether it is a copy that was made by today's rules.
bool run_is_redacted(const struct run *run);
