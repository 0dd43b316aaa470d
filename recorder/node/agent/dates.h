// Keeps ICU's lazy set-up off the tape. ICU sets itself up at its first use. In a replay that may
// be when the debugger shows a Date, so nothing that ICU does lazily may be an event.
#pragma once

#include <stdint.h>

// Reads the time zone now, on the tape.
void dates_start(void);

// Gives the date, in milliseconds, at a reading of the recorded run's steady clock.
int64_t dates_at_reading(int64_t steady);
