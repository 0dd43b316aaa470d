// Records JavaScript that is stopped from outside: by worker.terminate(), a vm timeout, or the end
// of the process. Unless the stop is a forced throw, a replay stops the thread right after its last
// event, so what it did after that is not replayed.
#pragma once

#include "recorder/node/agent/v8.h"

// A replay calls this after each event, and as JavaScript begins.
void termination_if_due(void);

// Terminates from inside a builtin, and gives what the builtin must return.
v8_object termination_throw(struct isolate *isolate);

// Asks V8 to end what runs, with no trace on the tape. A signal handler may call it.
void termination_request_off_tape(struct isolate *isolate);
