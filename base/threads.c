#include "base/threads.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

pthread_t start_thread(void *(*run)(void *), void *argument)
{
    enum { EXIT_REPRISE_FAILED = 125 };
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, run, argument);
    if (failure) {
        fprintf(stderr, "reprise: cannot start a thread: %s\n", strerror(failure));
        exit(EXIT_REPRISE_FAILED);
    }
    return thread;
}

size_t usable_cores(void)
{
    cpu_set_t set;
    int count = sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : MOST_CORES;
    return (size_t)(count < MOST_CORES ? count : MOST_CORES);
}

void run_on_each_core(void *(*work)(void *), void *argument)
{
    pthread_t threads[MOST_CORES];
    size_t count = usable_cores();
    for (size_t i = 0; i < count; i++)
        threads[i] = start_thread(work, argument);
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}
