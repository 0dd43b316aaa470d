// A supervisor looks after all the replay processes of one open recording. It keeps them in one
// process group, and within the limits on their memory and their number. Two recordings have two
// supervisors, which share nothing.
//
// The kernel ends a replay process when the thread that started it ends. So the supervisor has a
// thread that starts them all, and the threads that use them may come and go.
//
// A supervisor costs two threads and one idle process. Any thread may call these functions.
#pragma once

#include "replayer/process/memory_monitor.h"
#include "replayer/process/process_table.h"
#include "store/reader.h"

struct supervisor;

// Gives a new reference to the recording's supervisor, which the first call starts. Readers from
// reader_reopen() have the same supervisor as their original.
struct supervisor *supervisor_of(struct reader *reader, struct error *error);

// Counts one more reference, and gives the same supervisor.
struct supervisor *supervisor_share(struct supervisor *supervisor);

// Gives up one reference. The readers hold one too. After the last, any process that is left is
// killed in the background. NULL is fine.
void supervisor_release(struct supervisor *supervisor);

// These three stay valid for as long as the caller holds a reference.
pid_t supervisor_group(const struct supervisor *supervisor);
struct process_table *supervisor_processes(const struct supervisor *supervisor);
struct memory_monitor *supervisor_monitor(const struct supervisor *supervisor);

// Calls `run` on the supervisor's thread, and waits for it to return.
void supervisor_call(struct supervisor *supervisor, void (*run)(void *context), void *context);

// Takes a descriptor from fork_gate_install(), and answers the forks that ask on it.
void supervisor_add_gate(struct supervisor *supervisor, int listener);
