// The beginning of a process's tape, and of each thread's JavaScript.
#pragma once

#include <stdbool.h>

// After node_begin(). A replay ignores `counting`, and takes it from the tape.
void tape_settings(bool counting);

// Each mode's own part, on a thread whose context exists and has run none of the program.
void javascript_begins(void);
