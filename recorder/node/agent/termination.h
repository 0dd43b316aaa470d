// JavaScript that is stopped from outside: by worker.terminate(), a vm timeout, or the end of the
// process. Unless that is a cut, a replay stops it right after the last event that it made, so how
// far it came after that is not replayed.
#pragma once

#include "recorder/node/agent/v8.h"

// For a replay, after each event and as JavaScript begins.
void termination_if_due(void);

// For a builtin that was cut short. Gives what it must return.
v8_object termination_throw(struct isolate *isolate);

// Asks V8 to end what runs, with no trace on the tape. For a signal handler too.
void termination_request_off_tape(struct isolate *isolate);
