// Gives objects names that also hold in another fork of the same checkpoint, which allocates the
// same objects in the same order. An object that existed at the fork is named by its address, and a
// later one by how much had been allocated before it.
#pragma once

#include "recorder/node/agent/v8.h"

enum { SOUGHT_OBJECTS = 2 };

// Starts numbering, and looks out for the objects with these names. 0 names none.
void identity_start(const uint64_t names[SOUGHT_OBJECTS]);
uint64_t name_of(v8_object object); // It returns 0 before identity_start().

// Gets handles to the objects that are sought, or returns false if one has not been allocated yet.
// After that, this process's allocations no longer match the other fork's.
bool identity_take(v8_handle globals[SOUGHT_OBJECTS]);
void identity_stop(void); // Call it only where V8 may be called.
