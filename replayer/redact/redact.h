// Copies a recording, with stand-ins in place of its secrets.
//
// It works in rounds. The survey finds the secrets (survey.h), a draft replaces them (draft.h), and
// trials replay the draft (trial.h). A trial may reveal more secrets, in what the program decrypts
// or unpacks, or show that the run needs a suspect back (suspects.h). Another round follows until
// nothing changes. The copy then gets the output that the last trials wrote (publish.h).
#pragma once

#include "replayer/redact/secrets.h"

// Raise this whenever a copy would have more removed than before. The first release wrote no
// number.
#define REDACTION_RULES "3"

struct redaction {
    const char *path;
    bool overwrite;
    bool is_nameless; // neither the copy nor its drafts get a name, and `path` is only for messages
    struct secret_options secret_options;
    uint64_t memory;                // for finding the copy's failures
    void (*tell)(const char *text); // is told why a process's copy ends early
};

struct redacted {
    int file; // of a nameless copy, for the caller to close
    secret_list replaced;
    secret_list kept;     // the suspects that the run depends on
    secret_list excepted; // those that the user asked to keep
    bool is_whole;        // no process had to be cut off
};

// If it fails, no file is left. Free `*result` in either case.
bool redact_recording(struct reader *reader, const struct redaction *redaction,
                      struct redacted *result, struct error *error);

void redacted_free(struct redacted *result);

// Returns whether a redacted copy says that it has kept a secret of that name.
bool run_keeps_secret(const struct run *run, const char *name);

// Returns whether the run is a copy that was redacted by this release's rules.
bool run_is_redacted(const struct run *run);
