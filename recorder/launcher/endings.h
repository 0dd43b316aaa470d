// Keeps what an agent has noted of its process's ending as facts, and reads those again.
#pragma once

#include "recorder/launcher/drain.h"

// Asks each thread of a process that is about to be killed where it is. Gives how many were asked.
uint32_t endings_request(const struct ring *ring, int pid);

// Once the process's tape is over.
bool endings_store(struct writer *writer, const struct drain *drain, struct error *error);

// For a JVM, says what the thread that ran last was doing. It is stored as the ending of thread 0.
bool endings_store_last_turn(struct writer *writer, const struct drain *drain, bool is_complete,
                             struct error *error);

// A JVM's tape stops where it loads a native library, and it may crash in that later. The first
// maps the notes of a JVM's ring once more, and otherwise gives NULL. The last takes NULL too.
struct ring *endings_keep_notes(struct ring *ring);
bool endings_store_late_fault(struct writer *writer, int process, const struct ring *kept,
                              struct error *error);
void endings_drop_notes(struct ring *kept);

// False if the fact is of another kind, or damaged.
bool endings_parse(const struct fact *fact, struct thread_ending *ending);

// Its cause is ENDING_UNKNOWN if nothing was noted.
struct thread_ending endings_find(const struct run *run, int process, int thread);

// Likewise for the thread that ended the whole process, by a fault or by running out of memory.
struct thread_ending endings_find_fatal(const struct run *run, int process);

// For the causes that are a want of memory.
const char *endings_memory_text(enum ending_cause cause);
