#include "recorder/syscalls/threads.h"

#include "recorder/syscalls/modules.h"
#include "recorder/syscalls/signals.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// libc installs a handler for it with its first thread, and sends it to all when ids change.
enum { SIGNAL_SET_IDS = 33 };

struct start {
    void *(*routine)(void *);
    void *argument;
    int id;
    struct origin origin;
    bool is_for_addon;
};

int program_threads = 1;
THREAD_LOCAL bool next_thread_runs_free;
THREAD_LOCAL struct origin thread_origin;
THREAD_LOCAL size_t next_thread_extra_stack;

bool computing_begin(void)
{
    if (!on_tape() || self.computing)
        return false;
    exclusive_end(true);
    return true;
}

void computing_end(bool began)
{
    if (!began)
        return;
    self.computing = false;
    if (needs_order())
        tape_turn(EVENT_REJOIN);
}

bool exclusive_begin(enum event_kind kind)
{
    if (!on_tape())
        return false;
    bool was_computing = self.computing;
    self.computing = false;
    if (needs_order())
        tape_turn(kind);
    return was_computing;
}

void exclusive_end(bool was_computing)
{
    if (!was_computing)
        return;
    self.computing = true;
    tape_yield_to_compute();
    self.parked = false;
}

static void *run_program_thread(void *context)
{
    struct start start = *(struct start *)context;
    free(context);
    self.id = start.id;
    self.in_program = true;
    self.is_only_native = start.is_for_addon;
    thread_origin = start.origin;
    tape_attach_thread();
    tape_turn(EVENT_THREAD_START);

    void *result = start.routine(start.argument);

    // The destructors of an addon's thread-local data take its locks, so they stay on the tape.
    if (start.is_for_addon)
        return result;
    tape_yield();
    outside_enter();
    self.in_program = false;
    signals_take_stack_back();
    return result;
}

static const pthread_attr_t *with_more_stack(const pthread_attr_t *attributes, pthread_attr_t *copy)
{
    size_t size = 0;
    *copy = *attributes;
    NEXT(pthread_attr_getstacksize)(copy, &size);
    NEXT(pthread_attr_setstacksize)
    (copy, size * (replaying ? REPLAY_STACK_FACTOR : 1) + next_thread_extra_stack);
    next_thread_extra_stack = 0;
    return copy;
}

// The routine of a std::thread is in libstdc++, and Node makes none.
static bool is_addon_routine(const void *routine)
{
    uintptr_t bias;
    if (!has_loaded_library || !has_native_rules())
        return false;
    return modules_loaded_late(routine) || strstr(module_path(routine, &bias) ?: "", "libstdc++");
}

// A thread that is created outside belongs to the engine, and runs free.
EXPORTED int pthread_create(pthread_t *restrict thread, const pthread_attr_t *restrict attributes,
                            void *(*routine)(void *), void *restrict argument)
{
    if (on_tape() && next_thread_runs_free) {
        next_thread_runs_free = false;
        return OUTSIDE(NEXT(pthread_create)(thread, attributes, routine, argument));
    }
    if (on_tape() && program_threads == MOST_PROGRAM_THREADS)
        tape_abandon("it started more than %d threads", MOST_PROGRAM_THREADS);
    if (!on_tape())
        return NEXT(pthread_create)(thread, attributes, routine, argument);
    struct start *start = malloc(sizeof *start);
    if (!start)
        return EAGAIN;

    bool is_for_addon = is_addon_routine(routine);
    tape_begin(EVENT_THREAD_CREATE);
    *start = (struct start){.routine = routine,
                            .argument = argument,
                            .id = program_threads++,
                            .origin = origin_of_event(),
                            .is_for_addon = is_for_addon};
    tape_end();
    tape_thread_created(start->id);
    pthread_attr_t roomy;
    if (attributes && (replaying || next_thread_extra_stack))
        attributes = with_more_stack(attributes, &roomy);
    int failure = OUTSIDE(NEXT(pthread_create)(thread, attributes, run_program_thread, start));
    if (failure) {
        free(start);
        tape_abandon("it could not start a thread");
    }
    signal_adopt(SIGNAL_SET_IDS);
    return failure;
}

// This runs outside, since only the engine calls it, and on the main thread it reads
// /proc/self/maps.
EXPORTED int pthread_getattr_np(pthread_t thread, pthread_attr_t *attributes)
{
    return OUTSIDE(NEXT(pthread_getattr_np)(thread, attributes));
}

// Rust's locks come through here, and libc's own do not. An addon's threads all run under the
// baton, so whether one has to wait is the same in every run, and the wait can be an event.
EXPORTED long syscall(long number, ...)
{
    struct call call = {.number = number};
    va_list list;
    va_start(list, number);
    for (size_t i = 0; i < COUNT_OF(call.arguments); i++)
        call.arguments[i] = va_arg(list, long);
    va_end(list);

    const long *a = call.arguments;
    if (on_tape() && call_needs_no_trap(number))
        return call_directly(&call);
    if (number != SYS_futex || !on_tape() || self.computing)
        return NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
    long result = call_recorded(&call);
    if (result < 0)
        errno = (int)-result;
    return result < 0 ? -1 : result;
}
