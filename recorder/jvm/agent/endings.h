// Notices what ends a JVM from within: a fault in native code, or a lack of memory.
#pragma once

#include "recorder/jvm/agent/internals.h"
#include "recorder/thread_ending.h"

#include <signal.h>

struct jvm_death {
    enum ending_cause cause;
    int signal;          // of a fault
    ucontext_t *context; // likewise
};

// Call this before the JVM starts.
void jvm_follow_deaths(void);

// Each agent defines this, and it is called on the thread where it happens. A JVM survives a lack
// of memory unless an option says otherwise.
void jvm_may_die(const struct jvm_death *death);
