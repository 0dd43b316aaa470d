// The part of a recorded run that a query is about, and the way back to the user who asked.
#pragma once

#include "replayer/run/recorded_sources.h"
#include "replayer/runtime.h"

#include <jansson.h>

// Hears what the user should know that is not part of an answer. Any thread may call it, but only
// one does at a time.
struct notifier {
    void (*on_note)(void *context, const char *text);

    // `activity` is what takes the time now, such as "replaying". It is NULL once that is over.
    void (*on_progress)(void *context, const char *activity);
    void *context;
};

enum { EVERY_PROCESS = 0, EVERY_THREAD = -1 };

struct query_scope {
    struct reader *reader;
    struct query_cache *cache; // of that reader (server/queries/cache.h), or NULL

    uint64_t memory; // for checkpoints, in bytes
    struct notifier notifier;
    int process; // or EVERY_PROCESS
    int thread;  // a Worker's, 0 for the main one, or EVERY_THREAD

    // These are set by the time that a runtime gets the scope.
    struct recorded_sources recorded;
    const struct debugger_calls *debugger;
};

__attribute__((format(printf, 2, 3))) void query_scope_note(const struct query_scope *scope,
                                                            const char *format, ...);
void query_scope_progress(const struct query_scope *scope, const char *activity);

// The scope's only process, or the run's first if the scope has them all.
const struct process *query_scope_process(const struct query_scope *scope);

// Says whether the process is in the scope, and belongs to that runtime.
bool query_scope_has(const struct query_scope *scope, const struct process *process,
                     const struct runtime_ops *runtime);

// Says whether any process in the scope belongs to that runtime.
bool query_scope_has_runtime(const struct query_scope *scope, const struct runtime_ops *runtime);
