// A fast path for system calls. A trap costs several times what most calls do, so the runtime's own
// calls of libc's plain wrappers go straight to the table. The tape is the same either way.
#pragma once

// Gives the replacement for a function of libc, or NULL. A replacement is no cancellation point, so
// addons keep libc's.
void *wrappers_find(const char *name);
