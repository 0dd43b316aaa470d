// Each fork of a replay process waits for reprise's leave, through seccomp's user notifications.
// RLIMIT_NPROC would not do: it counts all of the user's processes, and does not bind root.
#pragma once

#include <sys/types.h>

// Of all replays together. A target keeps at most 200 checkpoints, and fewer as this comes near.
enum { MOST_PROCESSES = 2048 };

// For the process that is about to become a replay. Gives the descriptor on which its forks and
// theirs ask, or -1 if the kernel has none to give: some containers have taken the only one.
int fork_gate_install(void);

// Answers on that descriptor, which it takes, until those processes have all gone.
void fork_gate_serve(int listener, pid_t group);
