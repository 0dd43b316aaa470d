// Keeps a recording within its size, by dropping the tapes that are least likely to be wanted.
#pragma once

#include "recorder/launcher/processes.h"

// Puts a file without the tapes of the processes that passed in the place of the old one, and
// changes the writer. `*made` says whether that left enough room to be worth going on.
bool size_limit_make_room(struct processes *processes, bool *made, struct error *error);
