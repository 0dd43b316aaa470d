// Knows which of the user's calls the running code works for, on every thread of a replay that
// lists exchanges. A library may send a request many tasks after it was called, so each promise,
// tick and timer takes on the *cause* of the code that made it.
//
// A cause is either the innermost call of the user's that was on the stack, or a request that a
// server has taken. The first of the user's functions that runs for such a request is its handler.
#pragma once

#include "recorder/node/agent/v8.h"

void user_calls_start(void);
void user_calls_note_script(v8_handle script);
void user_calls_note_event(void);

// Gives the cause of the running code, or 0.
int32_t user_calls_cause(void);

// Node is about to make an async resource, which takes on that cause.
void user_calls_note_resource(void);

// From now on, the running async resource works for that cause.
void user_calls_work_for(int32_t cause);

// The same for a request that a server has just taken. Its handler is reported when it begins.
void user_calls_serve(uint32_t call);

// Reports the user's call that is the cause, if it is one.
void user_calls_report(uint32_t call, int32_t cause);
