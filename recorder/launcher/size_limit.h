// Keeps a recording within its size, by dropping the tapes that are least likely to be wanted.
#pragma once

#include "recorder/launcher/processes.h"

// Replaces the file with one that lacks the tapes of the processes that passed, and replaces the
// writer. `*made` says whether that freed enough space to go on recording.
bool size_limit_make_room(struct processes *processes, bool *made, struct error *error);
