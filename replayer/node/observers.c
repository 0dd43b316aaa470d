// What observers.S works with.
#include "replayer/node/debugger.h"

#include <string.h>

enum { SEEN_FUNCTIONS = 4096 };

block_observer find_new_function, call_block_function;

v8_object seen_functions[SEEN_FUNCTIONS]; // by a few bits of their addresses
size_t shared_info_offset;
block_function *observing_function;

void observe_blocks(block_function *function)
{
    observing_function = function;
    counter.observer = function ? call_block_function : count_on;
}

void forget_seen_functions(void)
{
    memset(seen_functions, 0, sizeof seen_functions);
}

void observe_new_functions(void)
{
    forget_seen_functions();
    shared_info_offset = layout.function_shared - HEAP_OBJECT_TAG;
    counter.observer = find_new_function;
}
