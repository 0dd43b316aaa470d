// Starts threads of reprise itself, as opposed to those of a recorded program.
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

// The thread helps with the caller's work, and so has the caller's interrupt. If it cannot start,
// reprise exits, as it does when memory runs out.
pthread_t start_thread(void *(*run)(void *), void *argument);

// The same for a thread that outlasts the caller's work. It has no interrupt.
pthread_t start_lasting_thread(void *(*run)(void *), void *argument);

// A thread's *interrupt* is a descriptor, or -1. While it is readable, the thread's waits for
// replay processes and its reads of tapes fail with ERROR_INTERRUPTED. So work of any kind can be
// cancelled, without a descriptor being passed down to each place that waits.
void thread_set_interrupt(int interrupt);
int thread_interrupt(void);
bool thread_is_interrupted(void);

// Returns how many cores this process may use, up to MOST_CORES.
enum { MOST_CORES = 16 };
size_t usable_cores(void);

// Runs `work` on one thread for each usable core, and waits for all of them.
void run_on_each_core(void *(*work)(void *), void *argument);
