// Gives a replay the heap that the recorded JVM had. HotSpot sizes it by the machine, the
// container and the limits of the process, and the size decides whether references are compressed,
// which the program can see.
#pragma once

#include "recorder/jvm/agent/option_list.h"

// Puts HotSpot's choice on the tape. Call it in Agent_OnLoad, which comes just after that choice.
void heap_size_transfer(void);

// In a replay, adds the options that make HotSpot choose the same.
void heap_size_add_options(struct option_list *options);
