// The files that the dynamic loader has mapped into this process.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// The path under which this agent was loaded.
const char *agent_path(void);

// Removes the agent from LD_PRELOAD, so that the program sees the environment that it was given.
void hide_preload(void);

bool belongs_to_libc(const void *address);

// The load bias of the module with this file name, or of the executable for "".
bool module_bias(const char *name, uintptr_t *bias);
