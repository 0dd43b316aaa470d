// If reprise itself crashes or runs out of memory, the job must still get its command's status.
#pragma once

#include <sys/types.h>

// From now on, a crash stops the recording, waits for this child, and exits with the child's
// status.
void crash_awaits(pid_t child);

// From now on, a crash exits with this status.
void crash_exits_with(int status);
