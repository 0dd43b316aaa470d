// Finds the code that allocates most. Each collection is caused by an allocation, so the stack at a
// collection is a sample of those, weighted by their sizes.
#pragma once

#include "recorder/function_id.h"

struct allocator {
    struct function_id function;
    uint64_t block; // the block in which it was last seen, or 0 if no function was
};

// Starts sampling the calling thread.
void allocators_watch(void);

// Returns the function that recent samples saw most often, or `favourite` if that comes close.
struct allocator allocators_find_busiest(struct function_id favourite);
