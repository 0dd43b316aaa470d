// The registry of runtimes. No other shared file of this layer includes a runtime's header.
#include "recorder/jvm/runtime.h"
#include "recorder/node/runtime.h"

#include <string.h>

static const struct recorder_runtime *const runtimes[] = {&node_recorder, &jvm_recorder};

const struct recorder_runtime *recorder_runtime_named(const char *name)
{
    size_t length = strcspn(name, " ");
    for (size_t i = 0; i < COUNT_OF(runtimes); i++)
        if (strlen(runtimes[i]->name) == length && !memcmp(runtimes[i]->name, name, length))
            return runtimes[i];
    return NULL;
}

bool recorder_knows_rules(const struct process *process)
{
    const struct recorder_runtime *runtime = recorder_runtime_named(process->runtime);
    return runtime && process->rules <= runtime->rules;
}
