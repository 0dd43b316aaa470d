// Keeps the agent's use of malloc apart from HotSpot's while recording.
//
// HotSpot lists a class's methods by the addresses of their names, which it gets from malloc.
// Blocks that the agent has freed would become such names, and shuffle methods that keep their
// order in every unrecorded run.
#pragma once

#include <stdbool.h>

// Call this on the main Java thread, before it has allocated much.
void own_heap_prepare(void);

bool own_heap_enter(void);
void own_heap_leave(const bool *has_entered);

// Leaves it for a while, and says whether the thread was in it.
bool own_heap_pause(void);

// From here to the end of the block, the thread allocates elsewhere, even inside JVMTI. The block
// should load no class of the program's.
#define USE_OWN_HEAP                                                                               \
    __attribute__((cleanup(own_heap_leave), unused)) const bool has_own_heap = own_heap_enter()
