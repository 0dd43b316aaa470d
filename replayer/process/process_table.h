// All the replay processes that reprise has. For any thread.
#pragma once

#include <stdint.h>
#include <sys/types.h>

void process_table_add(pid_t pid);

// It is waited for later: tearing a process down takes longer than a step may.
void process_table_kill(pid_t pid);
int process_table_kill_and_wait(pid_t pid); // gives the wait status

// What the kernel has spent on a process. Copying the pages that it writes to is mostly most of it.
struct upkeep {
    uint64_t faults, milliseconds;
};
struct upkeep process_table_upkeep(pid_t pid);

// Their proportional set size and reprise's own, in bytes. It takes milliseconds for each.
uint64_t process_table_memory(void);

// How many checkpoints fit in `budget` bytes, if all took `used` while there were `count`. They
// also keep to half of the processes that replays may have.
enum { FEWEST_CHECKPOINTS = 3 };
size_t process_table_affordable(size_t count, size_t most, uint64_t used, uint64_t budget);
