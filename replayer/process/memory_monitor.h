// A thread that ends replay processes which take too much memory, or which compute unasked. It
// looks at the keeper's whole process group, so it also sees what a recording forks by itself.
//
// The kernel cannot do this for us. An unprivileged container has no cgroup to spare, and the
// limits of setrlimit() count address space, of which V8 and HotSpot reserve far more than they
// use.
#pragma once

#include "base/error.h"

#include <sys/types.h>

enum offence {
    OFFENCE_NONE,
    OFFENCE_MEMORY,
    OFFENCE_MEMORY_TOGETHER, // another try may succeed, since it was not this process's alone
    OFFENCE_PROCESSES,
    OFFENCE_UNASKED,
};

// Only the first call does anything.
void warden_start(pid_t group);

// Any thread calls these around each wait for a replay process.
void warden_begin_wait(void);
void warden_end_wait(void);

// Whether no wait has been under way for so long that no replay has any reason to work.
bool warden_is_quiet(void);

// Kills a member of the group, and remembers why.
void warden_kill(pid_t pid, enum offence offence);

// If that was this process's end, the error says why.
enum offence warden_explain(pid_t pid, struct error *error);
