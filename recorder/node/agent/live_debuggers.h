// Supports a *live debugger*, which is one that is attached while the program is recorded. The
// thread that has its socket is a program thread, so a replay reads the same requests from the
// tape, and carries them out again.
#pragma once

#include "recorder/node/agent/v8.h"

extern int port_thread; // or 0

void live_debuggers_start(void *environment); // as a thread's JavaScript begins

// An engine thread calls this when it has been woken. It gives true if that is the thread that
// waits for SIGUSR1 and the port has been opened, so the thread should wait again.
bool live_debuggers_take_signal(void *semaphore);

// Opens the port if SIGUSR1 has asked for that, and says whether it did.
bool live_debuggers_catch_up(void);

// Does all that other threads have asked of this one. forced_throws.c calls it.
void live_debuggers_serve_interrupts(void);

// If the calling thread asks for an interrupt of itself between these two, the second serves it.
void own_interrupts_begin(void);
void own_interrupts_serve(void);
