// All that the launcher needs from a runtime, such as Node or the JVM, to record it. Shared code
// reaches a runtime only through this table, which runtimes.c finds by name. The part that runs
// inside the recorded process has a table of its own, in agent/runtime.h.
#pragma once

#include "base/error.h"
#include "store/recording.h"

struct elf_file;

// A process that has just started, and waits for the launcher's answer.
struct recorder_build {
    const struct process *process;
    const struct elf_file *files;    // one for each of the process's modules
    bool (*probe)(const char *path); // tries out a version that reprise does not know; or NULL
};

struct recorder_runtime {
    const char *name; // the agent sends it, and it is the first word of `process->runtime`
    int rules;        // the rules number that new tapes get; see syscalls/kinds.h

    // Says whether a process is only a tool of the build, and so need not be recorded. `in_build`
    // says whether such a process started it. It may be NULL.
    bool (*is_build_tool)(const struct process *process, bool in_build);

    // Gives the module that holds the engine, or NULL. Processes whose engine is the same file
    // share one call of resolve().
    const struct module *(*find_engine)(const struct process *process);

    // Fills in `symbols`, of AGENT_SYMBOLS_SIZE bytes, with the addresses that the agent hooks.
    // Gives the text for `process->runtime`, to be freed; or NULL if the build cannot be recorded.
    char *(*resolve)(const struct recorder_build *build, void *symbols, struct error *error);

    // A recording leaves the engine out unless the user asks to pack it. If it cannot be packed,
    // this is the warning for that user. Otherwise it is NULL.
    const char *cannot_pack;

    // Gives the name under which the ring's debugger log is stored, to be freed. It is NULL for a
    // runtime that puts a live debugger's messages on the tape.
    char *(*debugger_log_name)(int process);
};

// Takes a name, or a text such as "node v20.1.0" that starts with one. NULL if it is unknown.
const struct recorder_runtime *recorder_runtime_named(const char *name);

// Whether this reprise knows the process's runtime, and the rules that its tape was made under.
bool recorder_knows_rules(const struct process *process);
