// A *trial* replays one process of a copy that has stand-ins. What the program writes may differ
// from the tape, and the trial says how; it also shows what the program decrypted and decompressed.
#pragma once

#include "replayer/decoding/tls.h"
#include "replayer/redact/echoes.h"
#include "replayer/redact/packing.h"

// The new hash of what an event wrote.
struct rehash {
    uint64_t sequence;
    int64_t old, new;
};

// Something that the program wrote. Its bytes are in the trial's `bytes`.
struct written {
    uint64_t sequence;
    enum sink sink; // for output
    size_t offset, size;
};

typedef ARRAY(struct written) written_list;

// Its lists are in the order of the run.
struct trial {
    uint64_t tape_end; // WHOLE_TAPE, or else the event at which it diverged
    char *divergence;  // or NULL
    ARRAY(struct rehash) rehashes;
    written_list output;
    written_list echoed;   // changed writes that a recorded process went on to read
    written_list requests; // the starts of what it sent as HTTP
    struct buffer bytes;
    mark_list marks;
    ARRAY(struct packed) unpacked;
    tls_key_list keys;
};

// Runs a trial, and fails if the replay could not be made. If `stop` is above 0, the replay counts
// as whole once that event, or a later one, is over. Free the trial in either case.
bool trial_run(struct reader *copy, int process, const echo_list *echoes, uint64_t stop,
               struct trial *trial, struct error *error);

// Runs a trial for each process, side by side. `trials` is indexed by their ids.
bool trials_run(struct reader *copy, const echo_list *echoes, struct trial *trials,
                struct error *error);

// These return NULL if what that event wrote has not changed.
const struct rehash *trial_rehash(const struct trial *trial, uint64_t sequence);
const struct written *trial_echoed(const struct trial *trial, uint64_t sequence);

void trial_free(struct trial *trial);
