// Clocks in milliseconds. Use steady_ms() for durations and deadlines, since wall_ms() can jump.
#pragma once

#include <stdint.h>
#include <time.h>

static inline int64_t milliseconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static inline int64_t steady_ms(void)
{
    return milliseconds_on(CLOCK_MONOTONIC);
}

static inline int64_t wall_ms(void)
{
    return milliseconds_on(CLOCK_REALTIME);
}
