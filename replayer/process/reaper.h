// A recording's own code can fork without reprise's knowledge, but it cannot leave its process
// group. So its replay processes all join the group of a *reaper*. That is a process which kills
// the group when reprise has ended, even if reprise was killed.
#pragma once

#include "base/error.h"

#include <sys/types.h>

struct reaper {
    pid_t group;  // its process id, which is also its group's
    int lifeline; // our end of a pipe, whose closing tells it that reprise has ended
};

bool reaper_start(struct reaper *reaper, struct error *error);

// Kills the group, and waits for the members that are reprise's children.
void reaper_stop(struct reaper reaper);
