// Offers the agent to the command, and listens for the agents under it.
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

// The relay stays unless all processes under the command have ended, since they may still name it.
void launcher_close(struct launcher *launcher, bool all_ended);
