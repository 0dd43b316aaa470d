// Signal handlers run outside, the moment that their signal comes, exactly as they would without
// us. What they tell the program (libuv's writes to a pipe) is recorded where the program reads it.
#pragma once

#include "recorder/boundary/calls.h"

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

long signal_install(int number, struct kernel_sigaction action);

// Makes a handler that was installed behind our back run outside too.
void signal_adopt(int number);

long signal_set_action(struct call *call);
long signal_set_mask(struct call *call);
long signal_return(struct call *call);
