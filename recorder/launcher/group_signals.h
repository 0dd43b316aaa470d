// Tells a signal that was sent to the whole process group, as by a terminal or killpg(), from one
// that was sent to this process alone. The kernel does not say, so an idle child waits in the
// group, and is asked whether it got the signal too.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct group_detector {
    pid_t pid; // or 0
    int socket;
};

// If it cannot start, it has seen nothing. It ends with this process, and wait() does not see it.
void group_detector_start(struct group_detector *detector);

// To be asked once for each signal that came. `sender` is its si_pid.
bool group_detector_saw(struct group_detector *detector, int signal, pid_t sender);

// Lets it end while other work goes on. It must still be stopped.
void group_detector_kill(const struct group_detector *detector);
void group_detector_stop(struct group_detector *detector);

// Gives a forked process another name, and blanks its arguments, so that `pkill reprise` misses it.
void rename_process(const char *name);
