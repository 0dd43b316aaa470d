// In a counted recording the threads that share memory run one at a time, and are *preempted* at
// places that a replay can find again: at the start of a block, or just before the block's first
// write to that memory. The second lets another thread in between the read and the write of
// `a[0]++`.
#pragma once

#include <stdbool.h>

// From now on the calling thread runs only in its slices. The first call on a thread makes an
// event.
void preemption_start(void);

// A replay calls this after each event.
void preemption_follow_tape(void);

// Says whether the calling thread is preempted, and another such thread has events to come. Only a
// replay can tell.
bool preemption_has_later_threads(bool (*has_events)(int thread));
