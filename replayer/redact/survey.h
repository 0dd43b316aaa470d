// A *survey* holds all that is known of where a recording's secrets are. It starts from the file,
// and grows with what each round of trials shows.
#pragma once

#include "base/hash_map.h"
#include "replayer/redact/parcels.h"
#include "replayer/redact/trial.h"

// A frame of HTTP/2 with headers that hold a secret.
struct header_block {
    struct buffer bytes, text;
    int process;
};

// The event from which a process's tape cannot be kept, and why.
struct cut {
    uint64_t sequence; // or WHOLE_TAPE
    const char *reason;
    bool is_for_another; // it is cut only because another process is
};

struct survey {
    struct reader *original;
    const struct secret_options *options;
    echo_list echoes;
    secret_list secrets;
    secret_list excepted; // those that the user asked to keep
    struct cut *cuts;     // by process
    uint64_t
        // For each process, how far it replays with its secrets, or 0 if that is not known.
        *original_ends;

    // The rest is for survey.c and layers.c.
    struct secret_search *taken_in; // the search in what came from outside
    // The search in what the run wrote. Such a secret counts only if it also came in.
    struct secret_search *given_out;
    ARRAY(bool) came_in;  // for each secret of `given_out`
    ARRAY(bool) was_sent; // for each too: it went outside, and not only to the run itself
    struct parcels parcels;
    tls_key_list keys;
    struct hash_map keys_seen;
    bool has_layers;                  // the run has TLS or HTTP/2
    ARRAY(struct tls_record) records; // those that may hold a secret
    ARRAY(struct header_block) blocks;
    ARRAY(struct buffer) fragments;
    size_t layer_count; // how many of those three, and of parcels, may hold a secret
};

// Close the survey even if this fails.
bool survey_open(struct survey *survey, struct reader *original,
                 const struct secret_options *options, struct error *error);

// Adds what the trials have shown. `trials` is indexed by process. `*has_grown` is set if their
// draft still had a secret.
bool survey_learn(struct survey *survey, struct trial *trials, bool *has_grown,
                  struct error *error);

// Does the same for what no trial can show: the rest of each process that diverges, and what the
// others read from it. Call it once the copy is as whole as it can get.
bool survey_finish(struct survey *survey, struct trial *trials, bool *has_grown,
                   struct error *error);

// Returns whether a whole process has been left out of the copy.
bool survey_has_lost_process(const struct survey *survey);

void survey_close(struct survey *survey);

// Finds the parcels, records and headers that hold any of the secrets, and counts them. See
// layers.c.
bool layers_survey(struct survey *survey, size_t *count, struct error *error);

// Returns the swaps that put this scrubber's stand-ins into them.
struct swaps *layers_swaps(struct survey *survey, const struct scrubber *scrubber);

// Returns whether the last swaps had to overwrite something that this process read.
bool layers_were_overwritten(const struct survey *survey, int process);

void layers_free(struct survey *survey);

// Gives each echo from another process the bytes that its writer now writes. Returns whether any
// has changed. See relays.c.
bool relays_update(struct survey *survey, const struct trial *trials);

// Marks the echoes that no trial writes again, and cuts the processes that read such output.
// Returns whether more of the copy now has to be searched.
bool relays_distrust(struct survey *survey, const struct trial *trials);
