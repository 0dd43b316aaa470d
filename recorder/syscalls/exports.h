// Reads and changes the symbols that a loaded module offers to others. Unlike dlsym(), this takes
// none of the loader's long-held locks, and leaves dlerror() alone. `module` is a file's name
// without its folder.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Gives NULL if the module is not loaded, or has no such function.
void *exports_find(const char *module, const char *name);

// Gives the name of the exported function that this code is in, and sets its start; or gives NULL.
const char *exports_function_around(const void *code, uintptr_t *start);

// Whatever the loader binds to that function from now on gets `replacement`, as does dlsym().
bool exports_redirect(const char *module, const char *name, const void *replacement);
