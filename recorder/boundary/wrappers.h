// The tuned path. A trap costs several times what most calls do, so the runtime's own calls of
// libc's plain wrappers come straight to the table. The tape is the same either way.
#pragma once

// For the modules that have been loaded so far. Addons keep libc's, which can be cancelled.
void bypass_wrappers(void);
