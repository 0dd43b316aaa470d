// The agent's entry point, which runs before the program's own constructors. In a program that is
// not a runtime, the agent only passes itself on to the programs that this one starts.
#include "recorder/agent/recording.h"
#include "recorder/agent/runtime.h"
#include "recorder/syscalls/modules.h"

#include <errno.h>

#pragma GCC visibility push(hidden)
extern const struct agent_runtime runtimes_start[] __asm__("__start_agent_runtimes");
extern const struct agent_runtime runtimes_end[] __asm__("__stop_agent_runtimes");
#pragma GCC visibility pop

const struct agent_runtime *agent_runtime_named(const char *name)
{
    for (const struct agent_runtime *runtime = runtimes_start; runtime < runtimes_end; runtime++)
        if (!strcmp(runtime->name, name))
            return runtime;
    return NULL;
}

static const struct agent_runtime *detect_runtime(void)
{
    for (const struct agent_runtime *runtime = runtimes_start; runtime < runtimes_end; runtime++)
        if (runtime->detect())
            return runtime;
    return NULL;
}

static void adjust_command(char **argv)
{
    for (const struct agent_runtime *runtime = runtimes_start; runtime < runtimes_end; runtime++)
        if (runtime->adjust_command)
            runtime->adjust_command(argv);
}

__attribute__((constructor)) static void start_recording(int argc, char **argv)
{
    (void)argc;
    int saved_errno = errno;
    const struct agent_runtime *runtime = detect_runtime();
    bool passes_agent_on = exec_begin();
    adjust_command(argv);
    if (passes_agent_on || runtime)
        modules_hide_preload(exec_preloaded_path());
    if (runtime && handshake_begin(runtime->name, argv)) {
        const char *failure = runtime->start(agent_settings.symbols);
        if (failure)
            tape_abandon("%s", failure);
        if (agent_settings.chaotic)
            chaos_begin();
    } else if (runtime && runtime->run_unrecorded) {
        runtime->run_unrecorded(argv);
    }
    errno = saved_errno;
}
