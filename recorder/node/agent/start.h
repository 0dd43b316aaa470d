// Starts a Node process's tape, and each thread's JavaScript.
#pragma once

#include <stdbool.h>

// Makes the first event. Call it after node_begin(). A replay ignores `counting`, and takes it from
// the tape.
void tape_settings(bool counting);

// Each agent defines this. It is called on a thread whose context exists but has run none of the
// program.
void javascript_begins(void);
