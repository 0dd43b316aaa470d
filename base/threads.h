// Threads of reprise itself.
#pragma once

#include <pthread.h>
#include <stddef.h>

// Failing to start one ends reprise, as running out of memory does.
pthread_t start_thread(void *(*run)(void *), void *argument);

// How many of the machine's cores are worth using side by side.
enum { MOST_CORES = 16 };
size_t usable_cores(void);

// Returns when all have.
void run_on_each_core(void *(*work)(void *), void *argument);
