// Starts the command with the agent preloaded, and listens for the agents under it.
#pragma once

#include "recorder/handshake.h"
#include "store/error.h"
#include "store/recording.h"

#include <signal.h>
#include <sys/types.h>

struct launcher {
    int agent_file;
    char agent_path[AGENT_PATH_SIZE];
    int socket; // agents connect here
};

bool launcher_open(struct launcher *launcher, struct error *error);
void launcher_close(struct launcher *launcher);

// The command gets `mask` as its signal mask, and all else as reprise got it.
bool launcher_start(const struct launcher *launcher, char **command, const sigset_t *mask,
                    pid_t *child, struct error *error);

// A copy of `environment` that ends with NULL, and has `agent` first in LD_PRELOAD.
text_list with_preload(char *const *environment, size_t count, const char *agent);
