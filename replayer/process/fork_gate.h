// Limits the number of replay processes. Each fork waits, through a seccomp user notification,
// until reprise allows it. RLIMIT_NPROC would not do, because it counts all of the user's
// processes and does not apply to root.
#pragma once

#include "replayer/process/memory_monitor.h"

// This is for one recording. A timeline keeps at most 200 checkpoints, and fewer near this limit.
enum { MOST_PROCESSES = 2048 };

// The process that is about to become a replay calls this. It gives the *listener*, a descriptor on
// which that process and its copies ask to fork. It gives -1 in a container that has taken the
// only listener that the kernel allows.
int fork_gate_install(void);

struct fork_gate {
    pid_t group;
    struct memory_monitor *monitor;
    size_t most_members; // the group has no more than this; 0 until it is first counted
};

// Allows the fork that waits on a listener, or kills the process that asked.
void fork_gate_answer(struct fork_gate *gate, int listener);
