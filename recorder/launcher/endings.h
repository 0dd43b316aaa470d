// Stores what an agent has noted of its process's ending (thread_ending.h) as facts in the
// recording, and reads those facts back.
#pragma once

#include "recorder/launcher/drain.h"

// Asks each thread of a process that is about to be killed where it is. Gives how many were asked.
uint32_t endings_request(const struct ring *ring, int pid);

// Call this once the process's tape is over.
bool endings_store(struct writer *writer, const struct drain *drain, struct error *error);

// Stores what the thread that ran last was doing, as the ending of thread 0. It does nothing unless
// the runtime runs one thread at a time, as a JVM does.
bool endings_store_last_turn(struct writer *writer, const struct drain *drain, bool is_complete,
                             struct error *error);

// A JVM's tape stops where it loads a native library, and it may crash in that library later.
// endings_keep_notes() maps the notes again so that they outlast the ring, or gives NULL for a
// runtime that does not need it. endings_drop_notes() accepts NULL.
struct ring *endings_keep_notes(struct ring *ring);
bool endings_store_late_fault(struct writer *writer, int process, const struct ring *kept,
                              struct error *error);
void endings_drop_notes(struct ring *kept);

// False if the fact is of another kind, or damaged.
bool endings_parse(const struct fact *fact, struct thread_ending *ending);

// The result's cause is ENDING_UNKNOWN if nothing was noted.
struct thread_ending endings_find(const struct run *run, int process, int thread);

// Does the same for the thread that ended the whole process, by a fault or by running out of
// memory.
struct thread_ending endings_find_fatal(const struct run *run, int process);

// Describes a cause that is a lack of memory.
const char *endings_memory_text(enum ending_cause cause);
