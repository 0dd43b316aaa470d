// The tuned path. A trap costs several times what most calls do, so the runtime's own calls of
// libc's plain wrappers come straight to the table. The tape is the same either way.
#pragma once

// Gives NULL for any other function. These cannot be cancelled, so addons keep libc's.
void *wrappers_find(const char *name);
