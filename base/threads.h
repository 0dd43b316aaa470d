// Starts threads of reprise itself, as opposed to those of a recorded program.
#pragma once

#include <pthread.h>
#include <stddef.h>

// If the thread cannot start, reprise exits, as it does when memory runs out.
pthread_t start_thread(void *(*run)(void *), void *argument);

// Returns how many cores this process may use, up to MOST_CORES.
enum { MOST_CORES = 16 };
size_t usable_cores(void);

// Runs `work` on one thread for each usable core, and waits for all of them.
void run_on_each_core(void *(*work)(void *), void *argument);
