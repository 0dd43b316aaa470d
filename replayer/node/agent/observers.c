// Sets up the variables that observers.S reads as each block is counted.
#include "replayer/node/agent/debugger.h"

#include <string.h>

enum { NEW_FUNCTIONS = 1, STATEMENTS = 2, SEEN_FUNCTIONS = 4096 };

v8_object seen_functions[SEEN_FUNCTIONS]; // indexed by a few bits of their addresses
size_t shared_info_offset;
new_function_observer *on_new_function;

void observe_blocks(block_function *function)
{
    counter.observer = (uintptr_t)function;
}

void observe_statements(void)
{
    counter.observer = STATEMENTS;
}

void forget_seen_functions(void)
{
    memset(seen_functions, 0, sizeof seen_functions);
}

void forget_seen_function(v8_object shared_info)
{
    seen_functions[shared_info / sizeof shared_info % SEEN_FUNCTIONS] = 0;
}

void observe_new_functions(new_function_observer *observer)
{
    on_new_function = observer;
    forget_seen_functions();
    shared_info_offset = layout.function_shared - HEAP_OBJECT_TAG;
    counter.observer = NEW_FUNCTIONS;
}
