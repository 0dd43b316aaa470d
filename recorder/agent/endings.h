// The parts of a process's ending that every runtime notes in the same way. These run in signal
// handlers of a process that may be damaged, so they take no lock and allocate no memory.
#pragma once

#include <ucontext.h>

// The calling thread's id, or ENGINE_THREAD if it has no stream.
int endings_own_thread(void);

// Writes the native frames of a fault into the ring's notes.
void endings_note_frames(ucontext_t *context);
