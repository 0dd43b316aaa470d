// Finds the failures of recordings that came without them, one recording at a time. A search that
// fails, as it does without the right runtime, is tried again when the library next starts.
#pragma once

#include "server/library/state.h"

// Starts the next search, unless one is running.
void searches_start_next(struct library *library);
