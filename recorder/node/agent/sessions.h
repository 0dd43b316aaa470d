// What the rest of the agent needs to know of the program's own inspector sessions. See sessions.c.
#pragma once

#include "recorder/node/agent/v8.h"

// Set while a session's request is with one of V8's profilers.
extern THREAD_LOCAL bool asking_profiler;

// The v8::sampler::Sampler of the profiler that was started last.
extern void *last_sampler;

// In a replay, this counts the pauses that this thread's own sessions have been told of.
extern THREAD_LOCAL unsigned program_pauses;

// Whether one of this thread's own sessions has turned the debugger on.
bool sessions_have_debugger(void);
