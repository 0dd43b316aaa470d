// JDWP counts how often each thread has been suspended, and a thread runs once it has been resumed
// as often. A replay can only run all its threads or none. So it runs when the thread of the last
// event would, and each event starts the counts afresh.
#pragma once

#include "base/memory.h"
#include "replayer/target/jdwp_wire.h"

#define ALL_THREADS UINT64_MAX // in place of a thread's id

struct thread_suspensions {
    uint64_t thread;
    int32_t count;
};

// It starts zeroed, and its owner frees `own.items`.
struct suspensions {
    uint64_t event_thread;
    int32_t common; // the count of each thread that has none of its own
    ARRAY(struct thread_suspensions) own;
};

void suspensions_note_event(struct suspensions *counts, enum jdwp_suspend suspend, uint64_t thread);

// Adds 1 or -1 to a count, which never falls below 0.
void suspensions_add(struct suspensions *counts, uint64_t thread, int32_t change);
int32_t suspensions_of(const struct suspensions *counts, uint64_t thread);
