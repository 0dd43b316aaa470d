// An allocator whose addresses depend only on the order of its calls, and so are the same in a
// replay. libc's depend on HotSpot's own use of it too. See syscalls/placement.h.
#pragma once

#include "recorder/syscalls/placement.h"

// The second is for native code, whose calls may depend on addresses that are not placed.
enum native_heap { HEAP_OF_JAVA, HEAP_OF_LIBRARIES };

enum { HEAP_ALIGNMENT = 16 }; // as malloc() has

// Only a thread that is on the tape may call this. `alignment` is a power of two. It gives NULL if
// the caller should ask libc.
void *native_heap_allocate(enum native_heap heap, size_t size, size_t alignment, bool is_zeroed);

static inline bool native_heap_owns(const void *memory)
{
    return placement_zone_of(memory) - ZONE_JAVA_SMALL <= ZONE_NATIVE_LARGE - ZONE_JAVA_SMALL;
}

// Any thread may call these, with memory that a heap owns. They abort for a block that is not in
// use, as libc does. The last gives NULL if it cannot resize without copying.
void native_heap_free(void *memory);
size_t native_heap_size_of(const void *memory);
void *native_heap_resize(void *memory, size_t size);
