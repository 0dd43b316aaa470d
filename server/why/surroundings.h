// Adds links to what ran from `first` on, but may have no other tie to the subject: swallowed
// errors, calls that had not finished, and branches that skipped something.
#pragma once

#include "server/why/subject.h"

void surroundings_add(struct subject *subject, const struct graph *graph, uint32_t first);
