// The replay processes of one recording, and the memory that they take. Any thread may use a table.
#pragma once

#include <stdint.h>
#include <sys/types.h>

struct process_table;

struct process_table *process_table_open(void);

// Every process must have been killed. This waits for them.
void process_table_close(struct process_table *table);

void process_table_add(struct process_table *table, pid_t pid);

// This does not wait, because the kernel takes longer to tear a process down than a step may take.
void process_table_kill(struct process_table *table, pid_t pid);

// Gives the status, as waitpid() does.
int process_table_kill_and_wait(struct process_table *table, pid_t pid);

// Gives the proportional set size of the processes and of reprise itself, in bytes. It takes
// milliseconds for each process.
uint64_t process_table_memory(struct process_table *table);

// Gives the share of `budget` bytes, or of the processes that checkpoints may have, that is taken.
// It takes as long as process_table_memory().
double process_table_load(struct process_table *table, uint64_t budget);

// Says how many checkpoints fit in `budget` bytes, given that `used` bytes were measured while
// there were `count`. Checkpoints also keep to half of the processes that a recording may have.
enum { FEWEST_CHECKPOINTS = 3 };
size_t process_table_affordable(struct process_table *table, size_t count, size_t most,
                                uint64_t used, uint64_t budget);
