// Notices the threads that send or get a SharedArrayBuffer, which is also how WebAssembly's memory
// is shared. In a counted recording those threads are then preempted (preemption.h).
#pragma once

#include <stdbool.h>

// Call this once it is known that the recording is counted, before any JavaScript runs.
void shared_memory_prepare(void);

// Says whether threads have shared memory in a way that the tape does not order. Only a replay can
// tell.
bool shared_memory_may_race(void);
