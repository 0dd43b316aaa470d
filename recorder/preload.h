// Putting the agent into a program's environment. This runs between vfork and exec too, so it needs
// only system calls and allocates nothing.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// False for a program that the agent would disturb: one that is not for x86-64 glibc, or that is
// built with ASan. A script or a static program loads no agent, and hands it on to those below.
bool preload_is_tolerated(const char *path);

// How many bytes preload_add() needs.
size_t preload_size(char *const *environment, const char *agent);

// Builds, in `room`, a copy of `environment` that has `agent` first in LD_PRELOAD.
char **preload_add(char *const *environment, const char *agent, void *room);

// The first library in LD_PRELOAD, which is not terminated. Its length is 0 if there is none.
const char *preload_first(char *const *environment, size_t *length);
