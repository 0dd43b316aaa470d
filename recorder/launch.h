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

// The command gets `mask` as its signal mask, and all else as reprise got it. `agent` may be NULL.
bool start_command(char **command, const char *agent, const sigset_t *mask, pid_t *child,
                   struct error *error);

// The first program of that name on PATH that `accept`, which may be NULL, agrees to. Or NULL.
char *find_on_path(const char *name, bool (*accept)(const char *path, const void *context),
                   const void *context);
