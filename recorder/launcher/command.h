// Starts the user's command as a shell would.
#pragma once

#include "base/error.h"

#include <signal.h>
#include <sys/types.h>

enum { STATUS_NOT_EXECUTABLE = 126, STATUS_NOT_FOUND = 127 };

// The command gets `mask` as its signal mask, and inherits all else as reprise did. `preload` may
// be NULL. Gives 0, or else one of the statuses above and an error.
int command_start(char **command, const char *preload, const sigset_t *mask, pid_t *child,
                  struct error *error);

// Gives the first program of that name on PATH for which `accept` is true, or NULL. `accept` may be
// NULL. The caller frees the path.
char *command_find_on_path(const char *name, bool (*accept)(const char *path, const void *context),
                           const void *context);
