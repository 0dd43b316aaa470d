// Finds on this machine the very Node that a process ran.
#pragma once

#include "base/error.h"
#include "store/recording.h"

// A Node, or its folder, to try before the usual places.
#define RUNTIME_VARIABLE "REPRISE_RUNTIME"

// Its path, to be freed. If there is none, the error says what to install.
char *find_install(const struct process *process, const struct module *executable,
                   struct error *error);

bool has_build_id(const char *path, const void *build_id);
