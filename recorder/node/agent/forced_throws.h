// A *cut* is what comes between two events: a stack overflow or a termination; or a live debugger's
// interrupt. V8 makes them wherever its compilers have left a check. A counted recording makes them
// itself instead, in the interpreter at the start of a block, where a replay can do the same.
#pragma once

#include "recorder/node/agent/counter.h"

// As the thread's JavaScript begins, in a counted recording or its replay.
void forced_throws_start(void);

// For the counter: a function has begun below the stack's floor.
alarm_handler forced_throws_on_deep_stack;

// For a recording, on any thread: the isolate is to be cut short, if it is still told to stop then.
void forced_throws_request_termination(struct isolate *isolate);

// Likewise: it is to serve its interrupts.
void forced_throws_request_interrupt(struct isolate *isolate);
