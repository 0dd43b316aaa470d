// Stopping JavaScript from outside, as worker.terminate() and process.exit() in a Worker do. V8
// obeys at its next check, and where that is depends on the compiler. So a recording makes an event
// of it, and a replay asks V8 straight after the event before.
#pragma once

#include "recorder/node/v8.h"

// For a replay, after each event and as JavaScript begins.
void terminate_if_due(void);

// For a builtin that was cut short. Gives what it must return.
v8_object throw_termination_now(struct isolate *isolate);
