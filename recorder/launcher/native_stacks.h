// Names the native frames of a fault, from the symbol tables of their files.
#pragma once

#include "recorder/thread_ending.h"

// The value of a FACT_NATIVE_STACK, to be freed; or NULL if there are no frames.
char *native_stack_describe(const struct ending_notes *notes);
