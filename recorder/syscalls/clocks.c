// Records the functions that libc answers from the vDSO, with no system call to trap.
#include "recorder/syscalls/clocks.h"

#include "recorder/syscalls/modules.h"

#include <errno.h>
#include <sched.h>
#include <sys/random.h>
#include <sys/time.h>
#include <unistd.h>

enum { NANOSECONDS = 1000000000, CLOCKS_APART = 16 };

// Allocators ask which processor they are on as they ask the time, so it counts as one more clock.
enum { WHICH_PROCESSOR = CLOCKS_APART };

// Readings are stored as the difference from the last, which is short and compresses well.
static int64_t last_reading[CLOCKS_APART];

// A lower bound on the steady clock minus the wall clock. Node reads the two one after the other as
// it starts.
static int64_t steady_minus_date = INT64_MIN;

THREAD_LOCAL int64_t pinned_reading, own_steady_reading;
int64_t (*engine_clock)(void);

int64_t steady_nanoseconds(void)
{
    struct timespec now;
    OUTSIDE(NEXT(clock_gettime)(CLOCK_MONOTONIC, &now));
    return now.tv_sec * NANOSECONDS + now.tv_nsec;
}

int64_t tape_reading(int64_t *last, int64_t reading)
{
    *last = (int64_t)((uint64_t)*last + (uint64_t)tape_integer(reading - *last));
    return *last;
}

void note_date(int64_t milliseconds)
{
    int64_t steady =
        (int64_t)((uint64_t)milliseconds * (NANOSECONDS / 1000) + (uint64_t)steady_minus_date);
    if (steady_minus_date != INT64_MIN && steady > own_steady_reading)
        own_steady_reading = steady;
}

// How often an addon's allocator reads a clock depends on addresses. So a replay may skip such a
// reading, or get the last one again.
static int64_t addon_reading(clockid_t clock, int64_t reading)
{
    static THREAD_LOCAL int64_t last[WHICH_PROCESSOR + 1];
    if (replaying && !(tape_next_is(EVENT_ADDON_CLOCK) && tape_next_integer(0) == clock))
        return last[clock] ? last[clock] : 1;
    tape_begin(EVENT_ADDON_CLOCK);
    tape_integer(clock);
    last[clock] = tape_integer(reading);
    tape_end();
    return last[clock];
}

static int64_t program_reading(clockid_t clock, int64_t reading)
{
    tape_begin(EVENT_CLOCK);
    clock = (clockid_t)tape_size(clock, CLOCKS_APART - 1);
    reading = tape_reading(&last_reading[clock], reading);
    if (clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_COARSE)
        own_steady_reading = reading;
    else if (clock == CLOCK_REALTIME && own_steady_reading &&
             own_steady_reading - reading > steady_minus_date)
        steady_minus_date = own_steady_reading - reading;
    tape_end();
    return reading;
}

static int read_clock(clockid_t clock, struct timespec *now, bool is_for_addon)
{
    if ((unsigned)clock >= CLOCKS_APART)
        return (int)syscall(SYS_clock_gettime, clock, now);

    int64_t reading = 0;
    if (!replaying && OUTSIDE(NEXT(clock_gettime)(clock, now)) == 0)
        reading = now->tv_sec * NANOSECONDS + now->tv_nsec;
    reading = is_for_addon ? addon_reading(clock, reading) : program_reading(clock, reading);
    if (!reading) {
        errno = EINVAL;
        return -1;
    }
    *now = (struct timespec){reading / NANOSECONDS, reading % NANOSECONDS};
    return 0;
}

int clock_read_for_addon(clockid_t clock, struct timespec *now)
{
    return read_clock(clock, now, true);
}

// A replay does not check which clock is asked for, since libuv picks one by the machine's
// resolution, on an engine thread.
EXPORTED int clock_gettime(clockid_t clock, struct timespec *now)
{
    if (pinned_reading || (engine_clock && !on_tape())) {
        int64_t made_up = pinned_reading ? pinned_reading : engine_clock();
        *now = (struct timespec){made_up / NANOSECONDS, made_up % NANOSECONDS};
        return 0;
    }
    if (!on_tape())
        return NEXT(clock_gettime)(clock, now);
    return read_clock(clock, now, modules_loaded_late(__builtin_return_address(0)));
}

EXPORTED int clock_getres(clockid_t clock, struct timespec *resolution)
{
    if (!on_tape())
        return NEXT(clock_getres)(clock, resolution);
    return (int)syscall(SYS_clock_getres, clock, resolution);
}

EXPORTED int gettimeofday(struct timeval *restrict now, void *restrict zone)
{
    if (!on_tape())
        return NEXT(gettimeofday)(now, zone);
    if (zone)
        return (int)syscall(SYS_gettimeofday, now, zone);
    struct timespec exact = {0};
    clock_gettime(CLOCK_REALTIME, &exact);
    TIMESPEC_TO_TIMEVAL(now, &exact);
    return 0;
}

EXPORTED time_t time(time_t *now)
{
    if (!on_tape())
        return NEXT(time)(now);
    struct timespec coarse = {0};
    clock_gettime(CLOCK_REALTIME_COARSE, &coarse);
    if (now)
        *now = coarse.tv_sec;
    return coarse.tv_sec;
}

EXPORTED ssize_t getrandom(void *buffer, size_t size, unsigned flags)
{
    if (!on_tape() && !replaying)
        return NEXT(getrandom)(buffer, size, flags);
    return syscall(SYS_getrandom, buffer, size, flags);
}

// libc has the answer from the kernel's rseq area, or else from the vDSO. A reading is never 0.
EXPORTED int sched_getcpu(void)
{
    if (!on_tape() || !modules_loaded_late(__builtin_return_address(0)) || !has_native_rules())
        return NEXT(sched_getcpu)();
    int processor = replaying ? 0 : OUTSIDE(NEXT(sched_getcpu)());
    return (int)addon_reading(WHICH_PROCESSOR, processor + 1) - 1;
}

// glibc 2.28 lacks it, and a program may look for it by name.
EXPORTED int getcpu(unsigned *processor, unsigned *node)
{
    if ((!on_tape() || !has_native_rules()) && NEXT(getcpu))
        return NEXT(getcpu)(processor, node);
    return (int)syscall(SYS_getcpu, processor, node, NULL);
}
