// Makes the agent available for preloading, and listens for the agents of the command's processes.
#pragma once

#include "base/error.h"
#include "recorder/handshake.h"

struct launcher {
    int agent_file;
    char agent_path[AGENT_PATH_SIZE];
    char *relay_path; // for LD_PRELOAD
    int socket;       // agents connect here
};

bool launcher_open(struct launcher *launcher, struct error *error);

// The relay is removed only if all the command's processes have ended, since their LD_PRELOAD may
// still name it.
void launcher_close(struct launcher *launcher, bool all_ended);
