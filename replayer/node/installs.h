// Finds on this machine the very Node that a process ran.
#pragma once

#include "base/error.h"
#include "store/recording.h"

// Gives its path, to be freed. If there is none, the error says what to install.
char *node_find_installed(const struct process *process, const struct module *executable,
                          struct error *error);
