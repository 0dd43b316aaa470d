// All that is known of where a recording's secrets are. It starts from the file, and grows with
// what each round of trials shows.
#pragma once

#include "replayer/redact/parcels.h"
#include "replayer/redact/trial.h"

// A frame of HTTP/2 with headers that hold a secret.
struct header_block {
    struct buffer bytes, text;
    int process;
};

// Why a process's tape cannot be kept from some event on.
struct cut {
    uint64_t sequence; // or WHOLE_TAPE
    const char *reason;
    bool is_for_another; // it only follows from that of another process
};

struct survey {
    struct reader *original;
    const struct secret_wishes *wishes;
    echo_list echoes;
    secret_list secrets;
    secret_list excepted; // by name, as the user has asked
    struct cut *cuts;     // by process
    uint64_t
        *original_ends; // likewise: how far it replays with its secrets, or 0 if that is not known

    // The rest is for survey.c and layers.c.
    struct secret_search *taken_in;  // in what came from outside
    struct secret_search *given_out; // in what the run wrote, which counts only if it also came in
    ARRAY(bool) came_in;             // for each of those
    ARRAY(bool) was_sent;            // likewise: to the outside, and not only to the run itself
    struct parcels parcels;
    tls_key_list keys;
    struct json_t *keys_seen;
    bool has_layers;                  // TLS or HTTP/2
    ARRAY(struct tls_record) records; // that may hold a secret
    ARRAY(struct header_block) blocks;
    ARRAY(struct buffer) fragments;
    size_t layer_count; // of those three, and of such parcels
};

// It is to be closed even if this fails.
bool survey_open(struct survey *survey, struct reader *original, const struct secret_wishes *wishes,
                 struct error *error);

// `trials` is indexed by process. `*has_grown` says that the copy which they ran on still had a
// secret.
bool survey_learn(struct survey *survey, struct trial *trials, bool *has_grown,
                  struct error *error);

// The same for what no trial can show, once the copy is as whole as it can get: the rest of each
// process that diverges, and what the others read from it.
bool survey_finish(struct survey *survey, struct trial *trials, bool *has_grown,
                   struct error *error);

// Whether a process has been left out, so that nothing need be put back for it.
bool survey_has_lost_process(const struct survey *survey);

void survey_close(struct survey *survey);

// layers.c: finds the parcels, records and headers that hold any of the secrets. Gives how many.
bool layers_survey(struct survey *survey, size_t *count, struct error *error);

// What must be replaced among those, for the secrets of this scrubber.
struct swaps *layers_swaps(struct survey *survey, const struct scrubber *scrubber);

// Whether, in the last swaps, something that this process read could only be overwritten.
bool layers_were_overwritten(const struct survey *survey, int process);

void layers_free(struct survey *survey);

// relays.c: gives each echo from another process what that now writes. Says whether any has
// changed.
bool relays_update(struct survey *survey, const struct trial *trials);

// Marks those that are not written again, and cuts the processes that read such output. Says
// whether more of what is kept has now to be searched.
bool relays_distrust(struct survey *survey, const struct trial *trials);
