// Overwrites secrets in place: as they are, and in UTF-16, JSON, percent-encoding and base64.
#pragma once

#include "replayer/redact/stand_ins.h"

enum replacement {
    // This is for a tape. A stand-in decodes alike from each encoding. A secret is found even when
    // the end of a read has cut it in two.
    WITH_STAND_INS,

    // This is for people. It also replaces an everyday value, and any long part of a secret.
    WITH_STARS,
};

struct scrubber *scrubber_create(const secret_list *secrets, enum replacement replacement);
void scrub(const struct scrubber *scrubber, void *data, size_t size);

// Does the same, and sets `hits[i]` if the i-th secret of the list was found.
void scrub_noting(const struct scrubber *scrubber, void *data, size_t size, bool *hits);

// Scrubs each text of the run that a command may show.
void scrub_run(const struct scrubber *scrubber, const struct run *run);
void scrubber_free(struct scrubber *scrubber);
