// If reprise itself crashes or runs out of memory, the job must still get its command's status.
#pragma once

#include <sys/types.h>

// From now on, a crash lets go of the recording, waits for this child and exits as it did.
void crash_awaits(pid_t child);

// From now on, a crash exits with this status.
void crash_exits_with(int status);
