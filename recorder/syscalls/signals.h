// Signal handlers run outside, the moment that their signal comes, exactly as they would without
// us. What they tell the program (libuv's writes to a pipe) is recorded where the program reads it.
#pragma once

#include "recorder/syscalls/calls.h"

#include <signal.h>

enum { SA_HAS_RESTORER = 0x04000000 };

void kernel_return_from_signal(void);

// As rt_sigaction takes it, which is not how libc declares it.
struct kernel_sigaction {
    void (*handler)(int, siginfo_t *, void *);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

// The last fault that a handler was run for.
extern struct fault {
    int signal;
    uintptr_t instruction;
} last_fault;

// If it is set, it is told of each fault at the end of a stack, before the handler runs.
extern void (*on_stack_fault)(uintptr_t instruction);

// Those that a fault or abort() raises, and those that ask a process to end.
bool signal_is_crash(int number);
bool signal_is_stop_request(int number);

struct arrival {
    int number;
    const siginfo_t *info;
    ucontext_t *context;
    bool is_fatal;     // the program has no handler for it
    bool was_deferred; // until the call that it interrupted was on the tape
};

// It hears of each signal before the program's handler does, and once that has returned. It hears
// of a crash even where the program has none, which then dies as it would have.
struct signal_watcher {
    void (*before)(const struct arrival *arrival);
    void (*after)(int number, bool is_fatal_now); // or NULL
};

void signals_watch(const struct signal_watcher *watcher);

// For the trap, which gets a SIGSYS that is none of its own.
void signals_notify_watcher(int number, const siginfo_t *info, void *context);

// For outside, while signals are watched. False if `function` has faulted, and was left there.
bool signals_guard(void (*function)(void *), void *context);

// Gives the calling thread a stack on which the watcher can hear that its own has overflowed,
// unless it has one for handlers already. It is taken back as the thread ends.
void signals_lend_stack(void);
void signals_take_stack_back(void);

long signal_install(int number, struct kernel_sigaction action);

// Makes a handler that was installed behind our back run outside too.
void signal_adopt(int number);

long signal_set_action(struct call *call);
long signal_set_mask(struct call *call);
long signal_return(struct call *call);
