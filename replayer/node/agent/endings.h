// Runs the debugged thread on from its last event, to where it was when its process ended.
#pragma once

#include <stdbool.h>

// Before any fork, if the image says that it runs on.
void endings_prepare(void);

// As a thread's JavaScript begins.
void endings_start(void);

// At its last event.
void endings_run_on(void);

// Whether the calling thread is the debugged Worker, and its heap was full before its next event.
// If so it runs on to that, and its time ends there.
bool endings_await_full_heap(void);
