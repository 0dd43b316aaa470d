// Runs before the program's own constructors. In a program that is not Node it does nothing, and
// stays in the environment for a Node below.
#include "recorder/agent/recording.h"
#include "recorder/boundary/modules.h"
#include "recorder/node/hooks.h"

#include <errno.h>

__attribute__((constructor)) static void start_recording(int argc, char **argv)
{
    (void)argc;
    if (!running_in_node())
        return;
    int saved_errno = errno;
    hide_preload();
    if (greet_launcher(argv)) {
        const char *fault = node_begin(&welcome.node, &self.selector);
        if (fault)
            tape_abandon("%s", fault);
    }
    errno = saved_errno;
}
