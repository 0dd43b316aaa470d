#include "recorder/jvm/agent/endings.h"

#include <string.h>

static void (*real_report_no_memory)(const char *);
static void (*real_report_crash)(void *, unsigned, void *, siginfo_t *, ucontext_t *);

static void report_no_memory(const char *what)
{
    bool is_heap = strstr(what, "Java heap space");
    jvm_may_die(&(struct jvm_death){.cause = is_heap ? ENDING_FULL_HEAP : ENDING_NO_MEMORY});
    real_report_no_memory(what);
}

// A signal from another process is never a fault, whichever signal it is.
static void report_crash(void *thread, unsigned signal, void *instruction, siginfo_t *info,
                         ucontext_t *context)
{
    if (info && info->si_code > 0 && context)
        jvm_may_die(
            &(struct jvm_death){.cause = ENDING_FAULT, .signal = (int)signal, .context = context});
    real_report_crash(thread, signal, instruction, info, context);
}

void jvm_follow_deaths(void)
{
    if (!internals_are_known())
        return;
    real_report_no_memory = internals_hook(JVM_REPORT_NO_MEMORY, report_no_memory);
    real_report_crash = internals_hook(JVM_REPORT_CRASH, report_crash);
}
