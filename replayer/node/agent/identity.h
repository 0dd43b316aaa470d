// Names objects so that a twin of this process knows them too: one that was already there by its
// address, and a later one by how much had been allocated before it.
#pragma once

#include "recorder/node/agent/v8.h"

enum { SOUGHT_OBJECTS = 2 };

// Starts numbering, and looks out for the objects with these names. 0 names none.
void identity_start(const uint64_t names[SOUGHT_OBJECTS]);
uint64_t name_of(v8_object object); // 0 unless it has been started

// False until all have been born. After that, this process is a twin no more.
bool identity_take(v8_handle globals[SOUGHT_OBJECTS]);
void identity_stop(void); // where V8 may be called
