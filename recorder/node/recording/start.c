// Starts to record a Node process.
#include "recorder/node/agent/start.h"
#include "recorder/agent/recording.h"
#include "recorder/agent/runtime.h"
#include "recorder/node/agent/hooks.h"
#include "recorder/node/recording/endings.h"

static const char *start(const void *symbols)
{
    const char *failure = node_begin(symbols, &self.selector);
    if (failure)
        return failure;
    endings_begin();
    tape_settings(agent_settings.counted);
    return NULL;
}

AGENT_RUNTIME(hooks) = {.name = "node", .detect = running_in_node, .start = start};

void javascript_begins(void)
{
}
