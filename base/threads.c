#include "base/threads.h"

#include "base/memory.h"

#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local int own_interrupt = -1;

struct start {
    void *(*run)(void *);
    void *argument;
    int interrupt;
};

pthread_t start_lasting_thread(void *(*run)(void *), void *argument)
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

static void *run_with_interrupt(void *context)
{
    struct start start = *(struct start *)context;
    free(context);
    own_interrupt = start.interrupt;
    return start.run(start.argument);
}

pthread_t start_thread(void *(*run)(void *), void *argument)
{
    struct start *start = allocate(sizeof *start);
    *start = (struct start){.run = run, .argument = argument, .interrupt = own_interrupt};
    return start_lasting_thread(run_with_interrupt, start);
}

void thread_set_interrupt(int interrupt)
{
    own_interrupt = interrupt;
}

int thread_interrupt(void)
{
    return own_interrupt;
}

bool thread_is_interrupted(void)
{
    struct pollfd watched = {.fd = own_interrupt, .events = POLLIN};
    return own_interrupt >= 0 && poll(&watched, 1, 0) > 0;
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
