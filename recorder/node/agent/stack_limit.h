// The limits of a thread's stack. V8 has two. All its code throws beyond the *real* limit. Only
// JavaScript looks at the *check* limit, as a function begins or a loop goes round, and calls the
// runtime if it is beyond. V8 keeps the two equal unless it wants an interrupt. We set the check
// limit early, so that an overflow comes as a function begins, where a replay can make it too.
//
// Frames are larger in the interpreter, which a replay uses more. So a replay has more stack than
// its recording, except around an overflow inside V8.
#pragma once

#include "recorder/node/agent/v8.h"

// How far beyond its usual limit a stack may go. A Worker's thread needs that much more.
size_t stack_limit_extra(void);

// Call this as the thread's JavaScript begins.
void stack_limit_start(void);

// Sets the check limit again, after V8 may have put it back.
void stack_limit_renew(void);

// Whether V8 itself has any reason to check a stack that has come this far.
bool stack_limit_needs_v8(uintptr_t stack_pointer);

// Where the stack would overflow if the program were not recorded, and about where it starts.
uintptr_t stack_limit_usual(void);
uintptr_t stack_limit_base(void);

// A replay calls this after each event. `check_limit` is 0 if no check is wanted.
void stack_limit_follow_tape(uintptr_t check_limit);

// Gives a limit that is far enough above V8's own for a function always to begin in the
// interpreter.
uintptr_t stack_limit_early(void);

// Throws the RangeError, and gives what a runtime function must return.
v8_object stack_limit_throw_overflow(struct isolate *isolate);
