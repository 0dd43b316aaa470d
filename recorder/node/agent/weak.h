// Handles all that lets a program see when the collector ran. A recording notes what was collected,
// and tells the program at a *catch-up*, just before the event loop next polls. A replay keeps
// every object alive, and releases each where the tape says.
//
// A program may run for a long time without a poll. So whatever plain Node would have freed by then
// is also released *early*, when the program makes another object of the same kind.
#pragma once

#include "recorder/node/agent/v8.h"

// Each tells the program what was collected, and says whether the loop may have more to do now.
bool weak_references_catch_up(struct isolate *isolate); // WeakRef and FinalizationRegistry
bool weak_handles_catch_up(struct isolate *isolate);    // native objects
bool external_buffers_catch_up(void);
bool sessions_catch_up(struct isolate *isolate);
bool gc_timings_catch_up(struct isolate *isolate);

// Whether FinalizationRegistry callbacks are left to weak_references_catch_up().
bool weak_runs_finalizers(void);

// Forgets the native object at this address, which has been destroyed.
void weak_handles_forget(const void *owner);
void weak_references_forget(void); // all of this thread's

// These free what is left of a thread's lists, once its isolate is gone.
void weak_references_end_thread(void);
void weak_handles_end_thread(void);

// Says whether to release early, before the object with this serial is made. A recording does so if
// `wants` is set, and a replay does so where the recording did.
static inline bool weak_releases_early(enum event_kind kind, int64_t serial, bool wants)
{
    if (!on_tape() || !(replaying ? tape_next_is(kind) && tape_next_integer(0) == serial : wants))
        return false;
    tape_begin(kind);
    tape_integer(serial);
    tape_end();
    return true;
}
