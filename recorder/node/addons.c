// An addon may share lock-free state with threads of its own, so all its code runs under the baton.
#include "recorder/boundary/threads.h"
#include "recorder/node/hooks.h"

#define RUNS_ADDON(name)                                                                           \
    NODE_HOOK(void, name, void *argument)                                                          \
    {                                                                                              \
        bool was_computing = exclusive_begin(EVENT_ADDON);                                         \
        real_##name(argument);                                                                     \
        exclusive_end(was_computing);                                                              \
    }

RUNS_ADDON(load_addon)
RUNS_ADDON(call_addon)
RUNS_ADDON(addon_work)
