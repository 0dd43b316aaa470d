// Runs the debugged thread on from its last event, to where it was when its process ended.
#pragma once

#include <stdbool.h>

// Call this before any fork, if the image's `runs_on` is set.
void endings_prepare(void);

// Call this as a thread's JavaScript begins.
void endings_start(void);

// Call this at the debugged thread's last event.
void endings_run_on(void);

// Returns whether the calling thread is the debugged Worker, and its heap filled up before its next
// event. If so, it runs on until then, and its timeline ends there.
bool endings_await_full_heap(void);
