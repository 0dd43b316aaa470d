// A process that the time limit ended may have hung after its last event. Its debugged thread is
// run on some way from there, so that the replay ends inside the hang.
#pragma once

#include <signal.h>

void run_into_hang(void); // at the thread's last event

// Calls the handler after each such stretch of processor time, in this process alone.
void start_ticking(void (*handler)(int, siginfo_t *, void *), int interval_ms);
