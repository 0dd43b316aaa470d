#pragma once

#include "recorder/syscalls/tape.h"

#include <time.h>

// A field that holds a reading of the clock whose previous reading is `*last`.
int64_t tape_reading(int64_t *last, int64_t reading);

// As clock_gettime(), on the tape. A replay may read more or less often than the recording did.
int clock_read_for_addon(clockid_t clock, struct timespec *now);

// The real time, for the agent's own use.
int64_t steady_nanoseconds(void);

// While it is not 0, every clock gives this thread so many nanoseconds, off the tape.
extern THREAD_LOCAL int64_t pinned_reading;

// Unless it is NULL, it stands in for the engine's clock.
extern int64_t (*engine_clock)(void);

// The latest reading of a steady clock that this thread has on the tape, or that a date implies.
extern THREAD_LOCAL int64_t own_steady_reading;
void note_date(int64_t milliseconds);
