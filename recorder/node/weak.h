// What shows when the collector ran. A recording notes it and tells the program just before the
// event loop next polls. A replay holds on to everything, and lets go where the tape says.
#pragma once

#include "recorder/node/v8.h"

// Each tells the program what is new, and says whether the loop may have more to do now.
bool weak_references_catch_up(struct isolate *isolate); // WeakRef and FinalizationRegistry
bool weak_handles_catch_up(struct isolate *isolate);    // native objects
bool external_buffers_catch_up(void);
bool sessions_catch_up(struct isolate *isolate);
bool gc_timings_catch_up(struct isolate *isolate);

// Whether FinalizationRegistry callbacks are left to weak_references_catch_up().
bool runs_finalizers(void);

// The native object at this address is gone, and needs no news.
void weak_handles_forget(const void *owner);
void weak_references_forget(void); // all of this thread's
