// Frames are larger in the interpreter, which a replay uses more. So a replay has more stack than
// its recording, except around the overflows that are on the tape.
#pragma once

#include "recorder/node/v8.h"

// As the thread's JavaScript begins.
void stack_limit_start(void);

// For a replay, after each event.
void stack_limit_follow_tape(void);

// Far enough above V8's own limit that a function can always begin in the interpreter.
uintptr_t early_stack_limit(void);

// Gives what a runtime function must return.
v8_object throw_overflow_now(struct isolate *isolate);
