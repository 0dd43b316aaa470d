// The process's three interval timers. A fork inherits none.
#pragma once

#include "recorder/syscalls/signals.h"

#include <sys/time.h>

// The interval is less than a second. A handler that does not return still gets later ticks.
static inline void start_ticking(int timer, void (*handler)(int, siginfo_t *, void *),
                                 long interval_us)
{
    static const int signals[] = {
        [ITIMER_REAL] = SIGALRM, [ITIMER_VIRTUAL] = SIGVTALRM, [ITIMER_PROF] = SIGPROF};
    struct timeval tick = {.tv_usec = interval_us};
    signal_install(signals[timer],
                   (struct kernel_sigaction){.handler = handler,
                                             .flags = SA_SIGINFO | SA_RESTART | SA_NODEFER});
    kernel_call(SYS_setitimer, timer, &((struct itimerval){tick, tick}));
}
