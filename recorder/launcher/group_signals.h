// Tells a signal that was sent to the whole process group, as by a terminal or killpg(), from one
// that was sent to this process alone. The kernel does not say, so an idle child waits in the
// group, and is asked whether it got the signal too.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct witness {
    pid_t pid; // or 0
    int socket;
};

// If it cannot start, it has seen nothing. It ends with this process, and wait() does not see it.
void witness_start(struct witness *witness);

// To be asked once for each signal that came. `sender` is its si_pid.
bool witness_saw(struct witness *witness, int signal, pid_t sender);

// Lets it end while other work goes on. It must still be stopped.
void witness_dismiss(const struct witness *witness);
void witness_stop(struct witness *witness);

// Gives a forked process another name, and blanks its arguments, so that `pkill reprise` misses it.
void shed_name(const char *name);
