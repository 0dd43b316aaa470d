// WeakRef and FinalizationRegistry show when the collector ran. A recording notes what the program
// saw. A replay holds every target strongly, shows the same, and lets go where the tape says.
#pragma once

#include "recorder/node/v8.h"

// Tells the program what has been collected since the last call. True if any JavaScript ran.
bool weak_catch_up(struct isolate *isolate);
