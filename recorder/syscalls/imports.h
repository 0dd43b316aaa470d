// Changes which functions a loaded module calls, by writing to its global offset table.
#pragma once

#include <stddef.h>

struct import {
    const char *name;
    void *replacement;
};

// Gives NULL if none has that name.
void *imports_find(const struct import *imports, size_t count, const char *name);

// `choose` gives a function's replacement, or NULL. `module` is a file's name without its folder,
// or NULL for every module but libc, the loader and the agent.
void imports_redirect(const char *module, void *(*choose)(const char *name));
