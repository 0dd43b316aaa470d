// Signal handlers run outside, as soon as their signal comes, exactly as they would without
// reprise. What they tell the program, such as libuv's writes to a pipe, is recorded where the
// program reads it.
#pragma once

#include "recorder/syscalls/calls.h"

#include <signal.h>

enum { SA_HAS_RESTORER = 0x04000000 };

void kernel_return_from_signal(void);

// This is the layout that rt_sigaction takes, which differs from libc's.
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

// If this is set, it is called for each fault at the end of a stack, before the handler runs.
extern void (*on_stack_fault)(uintptr_t instruction);

// A crash is a signal that a fault or abort() raises. A stop request asks a process to end.
bool signal_is_crash(int number);
bool signal_is_stop_request(int number);

struct arrival {
    int number;
    const siginfo_t *info;
    ucontext_t *context;
    bool is_fatal;     // the program has no handler for it
    bool was_deferred; // until the call that it interrupted was on the tape
};

// A watcher is called before the program's handler, and again once that has returned. It is also
// called for a crash that the program does not handle, and the process then dies as it would have.
struct signal_watcher {
    void (*before)(const struct arrival *arrival);
    void (*after)(int number, bool is_fatal_now); // or NULL
};

void signals_watch(const struct signal_watcher *watcher);

// A claimer sees each SIGSEGV first. If it gives true, nobody else does, and the instruction is
// tried again.
typedef bool fault_claimer(const siginfo_t *info, ucontext_t *context);
void signals_claim_faults(fault_claimer *claimer);

// The trap calls this for a SIGSYS that is not a trapped call.
void signals_notify_watcher(int number, const siginfo_t *info, void *context);

// Runs a function that may fault, and gives false if it did. Call it only outside, while signals
// are watched.
bool signals_guard(void (*function)(void *), void *context);

// Gives the calling thread a signal stack, unless it has one, so that the watcher can run after its
// own stack has overflowed. The second function frees that stack as the thread ends.
void signals_lend_stack(void);
void signals_take_stack_back(void);

long signal_install(int number, struct kernel_sigaction action);

// Wraps a handler that was installed without the agent's knowledge, so that it runs outside too.
void signal_adopt(int number);

long signal_set_action(struct call *call);
long signal_set_mask(struct call *call);
long signal_return(struct call *call);
