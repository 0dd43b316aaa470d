// A thread that kills the replay processes of one recording when they take too much memory, or when
// they compute although nothing was asked of them. It watches their whole process group, so it also
// sees the processes that a recording's own code forks.
//
// The kernel cannot do this for us. An unprivileged container has no cgroup to spare, and the
// limits of setrlimit() count address space, of which V8 and HotSpot reserve far more than they
// use.
#pragma once

#include "base/error.h"

#include <sys/types.h>

// Why reprise has killed a process.
enum violation {
    VIOLATION_NONE,
    VIOLATION_MEMORY,
    VIOLATION_MEMORY_TOGETHER, // another try may succeed, since other processes had a part in it
    VIOLATION_PROCESSES,
    VIOLATION_UNASKED,
};

struct memory_monitor;

struct memory_monitor *memory_monitor_start(pid_t group, struct error *error);
void memory_monitor_stop(struct memory_monitor *monitor);

// Any thread calls these around each wait for a replay process.
void memory_monitor_begin_wait(struct memory_monitor *monitor);
void memory_monitor_end_wait(struct memory_monitor *monitor);

// Says whether nobody has waited for so long that no replay process has a reason to work.
bool memory_monitor_is_quiet(const struct memory_monitor *monitor);

// Continues a child of reprise if a signal has stopped it, unless the monitor has stopped the whole
// group to measure it.
void memory_monitor_continue(struct memory_monitor *monitor, pid_t pid);

// Kills a member of the group, and remembers why.
void memory_monitor_kill(struct memory_monitor *monitor, pid_t pid, enum violation violation);

// Returns true, and says why in `error`, if memory_monitor_kill() has ended that process.
bool memory_monitor_explain(struct memory_monitor *monitor, pid_t pid, struct error *error);
