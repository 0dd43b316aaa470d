// What observers.S works with.
#include "replayer/node/debugger.h"

#include <string.h>

enum { NEW_FUNCTIONS = 1, SEEN_FUNCTIONS = 4096 };

v8_object seen_functions[SEEN_FUNCTIONS]; // by a few bits of their addresses
size_t shared_info_offset;

void observe_blocks(block_function *function)
{
    counter.observer = (uintptr_t)function;
}

void forget_seen_functions(void)
{
    memset(seen_functions, 0, sizeof seen_functions);
}

void observe_new_functions(void)
{
    forget_seen_functions();
    shared_info_offset = layout.function_shared - HEAP_OBJECT_TAG;
    counter.observer = NEW_FUNCTIONS;
}
