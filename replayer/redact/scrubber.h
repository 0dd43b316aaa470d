// Overwrites secrets in place: as they are, and in UTF-16, JSON, percent-encoding and base64.
#pragma once

#include "replayer/redact/stand_ins.h"

enum replacement {
    // For a tape. Stand-ins look alike in each encoding, and are found even when the end of a read
    // has cut the secret in two.
    WITH_STAND_INS,

    WITH_STARS, // for people; an everyday value, and any long part of a secret, is replaced too
};

struct scrubber *scrubber_create(const secret_list *secrets, enum replacement replacement);
void scrub(const struct scrubber *scrubber, void *data, size_t size);

// `hits` has a place for each secret of the list, which is set if that one was there.
void scrub_noting(const struct scrubber *scrubber, void *data, size_t size, bool *hits);

void scrub_run(const struct scrubber *scrubber, const struct run *run); // each text that is shown
void scrubber_free(struct scrubber *scrubber);
