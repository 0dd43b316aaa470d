// Makes the texts of a redacted copy's marks anew. An error's message may hold a part of a secret
// that no search would know, as when a runner shortens a value, so none is merely copied.
#pragma once

#include "replayer/redact/scrubber.h"
#include "store/writer.h"

// Adds the marks of `scrubbed` to `writer`, with the texts of those that a replay of it has made.
bool add_replayed_marks(struct reader *scrubbed, struct writer *writer,
                        const struct scrubber *scrubber, const mark_list *replayed,
                        struct error *error);
