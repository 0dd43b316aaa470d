// Reads from a JVM's tape what its threads did at the end of the run, without a replay.
#pragma once

#include "replayer/failures/failure_ops.h"
#include "replayer/jvm/search/stacks.h"

struct thread_activity {
    uint64_t last_event, last_wait; // the second is the event that ended the wait; each may be 0
};

struct jvm_activity {
    uint64_t signal_event; // at which Java code got the signal that ended the process; or 0
    bool has_exited;       // or has begun to

    // These go up to the signal, if there was one.
    uint64_t first_recent_event;
    ARRAY(struct thread_activity) threads; // by number
};

// `quiet_ms` is the time from the last event to the end. The caller frees the threads.
bool jvm_activity_read(struct process_search search, uint64_t quiet_ms,
                       struct jvm_activity *activity, struct error *error);

// Says whether the thread had been computing for a while, rather than waiting or only just woken.
bool jvm_was_busy(const struct jvm_activity *activity, const struct jvm_thread *thread);
