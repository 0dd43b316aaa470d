// The *relay* is the file that LD_PRELOAD names. It is a library with no code, which asks the
// loader for the agent.
//
// The agent's own path works only while the launcher runs, and only for its user. A static program
// passes LD_PRELOAD on to whatever it starts, however late, and the loader complains of a preloaded
// library that it cannot open. The relay names the agent as an auxiliary filter instead, and the
// loader silently skips a missing filter. musl's loader ignores filters altogether.
#pragma once

#include "base/error.h"

#include <string.h>

// ASan refuses to start unless the first library has "libasan.so" in its name.
#define RELAY_SUFFIX ".reprise-before-libasan.so"

// The agents may make a folder whose name is the relay's and then this. It is for the daemons that
// belong to the recording (daemons.h).
#define RELAY_FOLDER_SUFFIX ".d"

static inline bool relay_is_path(const char *path, size_t length)
{
    size_t size = strlen(RELAY_SUFFIX);
    return length > size && !memcmp(path + length - size, RELAY_SUFFIX, size);
}

// Gives its path, to be freed; or NULL. Anyone can read the file.
char *relay_create(const char *agent_path, struct error *error);
