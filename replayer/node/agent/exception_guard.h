// Keeps the debugger's own JavaScript from disturbing the exceptions of the program.
//
// V8 keeps the location of an exception that is in flight in a *pending message*, which Node prints
// if nothing catches it. Any call of JavaScript clears that message, even the match of an ignore
// list. And an evaluation that V8 refuses is terminated, which marks the innermost v8::TryCatch as
// having caught something. So a guard restores the message, and has a TryCatch of its own.
#pragma once

#include "recorder/node/agent/v8.h"

struct exception_guard {
    void *try_catch[TRY_CATCH_WORDS];
    v8_handle pending_message;
};

// These are for the debugged thread.
void exception_guard_begin(struct exception_guard *guard);
void exception_guard_end(struct exception_guard *guard);

// Guards the rest of the block.
#define GUARD_EXCEPTIONS                                                                           \
    __attribute__((cleanup(exception_guard_end))) struct exception_guard exception_guard_;         \
    exception_guard_begin(&exception_guard_)
