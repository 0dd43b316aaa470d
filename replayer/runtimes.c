// The registry of runtimes. No other shared file of this layer includes a runtime's header.
#include "base/log.h"
#include "replayer/jvm/runtime.h"
#include "replayer/node/runtime.h"

#include <string.h>

const struct runtime_ops *const all_runtimes[] = {&node_runtime, &jvm_runtime, NULL};

// The name ends at a space, as in "node v20.20.2". Gives NULL if no runtime has it.
static const struct runtime_ops *find_by_name(const char *text)
{
    size_t length = strcspn(text, " ");
    for (const struct runtime_ops *const *each = all_runtimes; *each; each++)
        if (strlen((*each)->name) == length && strncmp((*each)->name, text, length) == 0)
            return *each;
    return NULL;
}

bool runtime_check_known(const struct run *run, const char *path, struct error *error)
{
    ARRAY_EACH (process, &run->processes)
        if (!find_by_name(process->runtime))
            return fail_as(error, ERROR_UNSUPPORTED,
                           "%s: process %d ran on \"%.100s\", a runtime that this reprise does not "
                           "know; it was recorded by %.100s",
                           path, process->id, process->runtime, run->recorder);
    return true;
}

const struct runtime_ops *runtime_of(const struct process *process)
{
    const struct runtime_ops *runtime = find_by_name(process->runtime);
    ASSERT(runtime);
    return runtime;
}

const struct runtime_ops *runtime_of_program(const char *path)
{
    return find_by_name(basename(path)) ?: all_runtimes[0];
}

bool runtime_lacks(const struct runtime_ops *runtime, const char *what, struct error *error)
{
    return fail_as(error, ERROR_UNSUPPORTED, "%s is not available for %s", what, runtime->title);
}
