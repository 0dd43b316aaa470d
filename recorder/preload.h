// Puts the agent into a program's environment. This also runs between vfork and exec, so it makes
// only system calls and allocates nothing.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Gives false for a program that the agent would disturb: one that is not for x86-64 glibc, or is
// built with ASan. A script or a static program does not load the agent, and passes it on to its
// children.
bool preload_is_tolerated(const char *path);

// How many bytes preload_add() needs.
size_t preload_size(char *const *environment, const char *agent);

// Builds, in `room`, a copy of `environment` that has `agent` first in LD_PRELOAD.
char **preload_add(char *const *environment, const char *agent, void *room);

// The first library in LD_PRELOAD, which is not terminated. Its length is 0 if there is none.
const char *preload_first(char *const *environment, size_t *length);
