// In a replay every thread is a fiber, with its own stack and thread-local storage, on one kernel
// thread. So a fork copies them all. A fiber runs until it needs an event that is not yet due, or
// waits on a futex. The engine's fibers run only while a program thread cannot do without them.
#pragma once

#include "recorder/syscalls/calls.h"

void fibers_start(void);

// Returns when the calling thread's event is the next on the tape.
void fiber_await_turn(void);

// While frozen, the other program threads stay where they are.
void fibers_freeze(bool frozen);

// Returns false if the wait timed out, which happens only when nothing else can run.
bool fiber_wait(const void *address, bool has_timeout);
long fiber_wake(const void *address, long most);

// Lets the engine's timed waits run out, and runs its fibers until they wait again. The program's
// threads must be frozen.
void fibers_rouse_engine(void);

// These stand in for the system calls of the same names.
long fiber_clone(const struct call *call);
long fiber_futex(const struct call *call);
long fiber_gettid(void);
void fiber_sched_yield(void);
__attribute__((noreturn)) void fiber_exit(void);
