// All that reprise needs from a runtime, such as Node or the JVM, to replay and debug it. Shared
// code reaches a runtime only through this table, which runtimes.c finds for a recorded process.
//
// The operations come in groups, each with a header of its own. An operation that is NULL means
// "not for this runtime", and runtime_lacks() says so to the user.
#pragma once

#include "base/error.h"
#include "store/recording.h"

struct runtime_ops {
    const char *name;  // of its program, and the first word of `runtime` in its recorded processes
    const char *title; // for messages, as in "this is not available for Node"

    const struct start_ops *start;       // process/start_ops.h: starts a replay process
    const struct timeline_ops *timeline; // timeline/timeline_ops.h: runs one along its clock
    const struct target_ops *target;     // target/target_ops.h: moves, frames and values
    const struct failure_ops *failures;  // failures/failure_ops.h: finds where a process failed
    const struct query_ops *queries;     // queries/query_ops.h: traces, profiles and heaps
};

extern const struct runtime_ops *const all_runtimes[]; // the last is NULL

// Fails with ERROR_UNSUPPORTED if a process of the run has a runtime that this reprise does not
// know. Whatever opens someone else's recording calls this once. `path` is for the message.
bool runtime_check_known(const struct run *run, const char *path, struct error *error);

// The process's run must have passed that check.
const struct runtime_ops *runtime_of(const struct process *process);

// Gives the runtime whose program has that path. A program with another name is taken for the first
// runtime in the registry, since installers give Node many names.
const struct runtime_ops *runtime_of_program(const char *path);

// Fails with ERROR_UNSUPPORTED. `what` is the thing that was asked for, such as "a heap snapshot".
bool runtime_lacks(const struct runtime_ops *runtime, const char *what, struct error *error);
