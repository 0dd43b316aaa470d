// Keeps what an agent has noted of its process's ending as facts, and reads those again.
#pragma once

#include "recorder/drain.h"

// Asks each thread of a process that is about to be killed where it is. Gives how many were asked.
uint32_t endings_request(const struct ring *ring, int pid);

// Once the process's tape is over.
bool endings_store(struct writer *writer, const struct drain *drain, struct error *error);

// False if the fact is of another kind, or damaged.
bool endings_parse(const struct fact *fact, struct thread_ending *ending);

// Its cause is ENDING_UNKNOWN if nothing was noted.
struct thread_ending endings_find(const struct run *run, int process, int thread);

// Likewise for the thread that ended the whole process, by a fault or by running out of memory.
struct thread_ending endings_find_fatal(const struct run *run, int process);

// For the causes that are a want of memory.
const char *endings_memory_text(enum ending_cause cause);
