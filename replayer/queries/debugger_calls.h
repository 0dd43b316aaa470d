// Some answers need more threads or points than the query could name beforehand, such as the
// stacks of a process's other Workers. The debugger lies above the runtimes, so their operations
// reach it through this table, which a `struct query_scope` has.
#pragma once

#include "replayer/queries/scope.h"
#include "replayer/target/target.h"

struct debugger_calls {
    // Starts a debugger of its own, and gives its target, which has no present yet.
    struct target *(*open)(const struct query_scope *scope, const struct process *process,
                           int thread, struct error *error);
    void (*close)(struct target *target); // NULL is fine

    // `at` is "start", "end" or a point of that target.
    bool (*go_to)(const struct query_scope *scope, struct target *target, const char *at,
                  struct error *error);

    // These two are debugger_catch_up() and debugger_find_breakable().
    void (*catch_up)(struct target *target);
    bool (*find_breakable)(struct target *target, struct source source, struct spot wanted,
                           struct spot *generated, struct spot *original, struct error *error);
};
