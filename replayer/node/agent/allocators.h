// Finds the code that allocates most. Each collection is caused by an allocation, so the stack at a
// collection is a sample of those, weighted by their sizes.
#pragma once

#include "recorder/function_id.h"

struct allocator {
    struct function_id function;
    uint64_t block; // in which it was last seen, or 0 if no function was
};

// For the calling thread, from now on.
void allocators_watch(void);

// The function that was seen most often of late. `favourite` is given if it comes close.
struct allocator allocators_find_busiest(struct function_id favourite);
