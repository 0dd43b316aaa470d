// Runs before the program's own constructors. In a program that is neither Node nor Java, it only
// hands the agent on, for one below.
#include "recorder/node/agent/start.h"
#include "recorder/agent/recording.h"
#include "recorder/jvm/agent/jvm.h"
#include "recorder/node/agent/hooks.h"
#include "recorder/syscalls/modules.h"

#include <errno.h>
#include <stdlib.h>

static void start_node(void)
{
    const char *fault = node_begin(&agent_settings.node, &self.selector);
    if (fault) {
        tape_abandon("%s", fault);
        return;
    }
    endings_begin();
    tape_settings(agent_settings.counted);
}

// A JVM exits on a thread of its own, off the tape.
static void note_exit(int status, void *pid)
{
    if (kernel_call(SYS_getpid) == (long)pid)
        ring->exit_status = (status & 0xff) + 1;
}

static void start_java(const char *library)
{
    on_exit(note_exit, (void *)kernel_call(SYS_getpid));
    const char *fault = jvm_begin(library, &agent_settings.jvm, &self.selector);
    if (fault)
        tape_abandon("%s", fault);
}

__attribute__((constructor)) static void start_recording(int argc, char **argv)
{
    (void)argc;
    int saved_errno = errno;
    const char *jvm = running_in_java() ? jvm_load() : NULL;
    if (follow_exec() || running_in_node() || jvm)
        hide_preload(preloaded_path());
    if ((running_in_node() || jvm) && handshake_begin(argv)) {
        if (jvm)
            start_java(jvm);
        else
            start_node();
        if (agent_settings.chaotic)
            chaos_begin();
    }
    errno = saved_errno;
}

void javascript_begins(void)
{
}
