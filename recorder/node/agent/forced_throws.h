// Some things stop JavaScript between two events: a stack overflow, a termination, or a live
// debugger's interrupt. V8 does these wherever its compilers have left a check, which differs from
// run to run. A counted recording *forces* them instead, in the interpreter at the start of a
// block. It records that block, so a replay can do the same.
#pragma once

#include "recorder/node/agent/counter.h"

// Call this as the thread's JavaScript begins, in a counted recording or its replay.
void forced_throws_start(void);

// The counter calls this when a function begins below the stack's floor.
alarm_handler forced_throws_on_deep_stack;

// While recording, any thread may call this. The isolate is terminated at its next block, if its
// stop request still stands then.
void forced_throws_request_termination(struct isolate *isolate);

// Does the same, but makes the isolate serve its interrupts.
void forced_throws_request_interrupt(struct isolate *isolate);
