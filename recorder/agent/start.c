// Runs before the program's own constructors. In a program that is not Node, it only hands the
// agent on, for a Node below.
#include "recorder/node/start.h"
#include "recorder/agent/recording.h"
#include "recorder/boundary/modules.h"
#include "recorder/node/hooks.h"

#include <errno.h>

__attribute__((constructor)) static void start_recording(int argc, char **argv)
{
    (void)argc;
    int saved_errno = errno;
    if (follow_exec() || running_in_node())
        hide_preload();
    if (running_in_node() && greet_launcher(argv)) {
        const char *fault = node_begin(&welcome.node, &self.selector);
        if (fault)
            tape_abandon("%s", fault);
        else
            tape_settings(welcome.counted);
        if (welcome.chaotic)
            chaos_begin();
    }
    errno = saved_errno;
}

void javascript_begins(void)
{
}
