// The C++ types through which a session with V8's inspector talks.
#pragma once

#include "recorder/node/agent/v8.h"

// Set while a session's request is with one of V8's profilers.
extern THREAD_LOCAL bool asking_profiler;

// The v8::sampler::Sampler of the profiler that was started last.
extern void *last_sampler;

// In a replay: how many pauses this thread's own sessions have been told of.
extern THREAD_LOCAL unsigned program_pauses;

// Whether one of this thread's own sessions has turned the debugger on.
bool sessions_have_debugger(void);
