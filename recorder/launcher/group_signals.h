// Tells a signal to the whole process group, as from a terminal or killpg(), from a signal to this
// process alone. The kernel does not say which it was. So an idle child, the *detector*, waits in
// the group, and is asked whether it got the signal too.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct group_detector {
    pid_t pid; // or 0
    int socket;
};

// A detector that cannot start sees no signals. It ends with this process, and wait() does not
// report it.
void group_detector_start(struct group_detector *detector);

// Call this once for each signal that came. `sender` is the signal's si_pid.
bool group_detector_saw(struct group_detector *detector, int signal, pid_t sender);

// Kills the detector without waiting for it. group_detector_stop() must still be called.
void group_detector_kill(const struct group_detector *detector);
void group_detector_stop(struct group_detector *detector);

// Gives a forked process another name, and blanks its arguments, so that `pkill reprise` misses it.
void rename_process(const char *name);
