// The registry of runtimes. No other shared file of this layer includes a runtime's header.
#include "replayer/jvm/runtime.h"
#include "replayer/node/runtime.h"

const struct runtime_ops *runtime_of(const struct process *process)
{
    return runs_java(process) ? &jvm_runtime : &node_runtime;
}

bool runtime_lacks(const struct runtime_ops *runtime, const char *what, struct error *error)
{
    return fail_as(error, ERROR_UNSUPPORTED, "%s is not available for %s", what, runtime->title);
}
