// Measures *work*, the processor time that the debugged thread uses without the debugger, and ties
// it to the clock readings on the tape.
#pragma once

#include <stdbool.h>
#include <stdint.h>

void stopwatch_start(void);
int64_t stopwatch_read(void); // in nanoseconds; a signal handler may call it

// These nest, and may be called before the start.
void stopwatch_pause(void);
void stopwatch_resume(void);
bool stopwatch_runs(void);

void stopwatch_discount(int64_t work); // while it runs

// The debugged thread calls this at the end of each of its events.
void stopwatch_note_event(void);
