// Readings of the clocks, on and off the tape.
#pragma once

#include "recorder/syscalls/tape.h"

#include <time.h>

// Transfers a reading as the difference from `*last`, and updates that.
int64_t tape_reading(int64_t *last, int64_t reading);

// Works like clock_gettime(), on the tape. A replay may read more or less often than the recording
// did.
int clock_read_for_addon(clockid_t clock, struct timespec *now);

// Reads the real steady clock, off the tape, for the agent's own use.
int64_t steady_nanoseconds(void);

// While this is not 0, every clock gives it to this thread, in nanoseconds and off the tape.
extern THREAD_LOCAL int64_t pinned_reading;

// If this is set, it answers the readings that are made off the tape.
extern int64_t (*engine_clock)(void);

// The latest reading of a steady clock that this thread has on the tape, or that a date implies.
extern THREAD_LOCAL int64_t own_steady_reading;
void note_date(int64_t milliseconds);
