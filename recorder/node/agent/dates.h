// ICU sets itself up at its first use. In a replay that may be the debugger's, as it shows a Date,
// which is off the tape. So nothing that ICU does lazily may be an event.
#pragma once

// Reads the time zone now, on the tape.
void dates_start(void);
