// Changes which functions a loaded module calls, by writing to its global offset table.
#pragma once

#include <stddef.h>

struct import {
    const char *name;
    void *replacement;
};

// `module` is a file's name without its folder. NULL stands for all but libc, its loader and us.
void redirect_imports(const char *module, const struct import *imports, size_t count);
