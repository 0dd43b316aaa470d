// Keeps ICU's lazy set-up off the tape. ICU sets itself up at its first use. In a replay that may
// be when the debugger shows a Date, so nothing that ICU does lazily may be an event.
#pragma once

// Reads the time zone now, on the tape.
void dates_start(void);
