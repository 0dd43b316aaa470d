// Rebuilds the texts of a redacted copy's marks from a replay. They cannot be copied, because an
// error's message may hold a part of a secret that no search would recognise, as when a runner
// shortens a value.
#pragma once

#include "replayer/redact/scrubber.h"
#include "store/writer.h"

// Adds the marks of `scrubbed` to `writer`, with their texts taken from the matching marks in
// `replayed`.
bool marks_add_replayed(struct reader *scrubbed, struct writer *writer,
                        const struct scrubber *scrubber, const mark_list *replayed,
                        struct error *error);
