// Traps system calls with Syscall User Dispatch. The kernel turns each into a SIGSYS, and the
// handler here makes the call.
#include "recorder/syscalls/clones.h"
#include "recorder/syscalls/signals.h"

#include <errno.h>

enum { SI_USER_DISPATCH = 2, SYSCALL_INSTRUCTION_SIZE = 2 };

extern const char untrapped_start[], untrapped_end[];

THREAD_LOCAL struct thread self;
volatile bool tape_abandoned;

static void die_as_usual(int number)
{
    signal_install(number, (struct kernel_sigaction){0});
    kernel_call(SYS_tkill, kernel_call(SYS_gettid), number);
}

static void on_trap(int number, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (info->si_code != SI_USER_DISPATCH) {
        if (replaying) { // the sandbox refused a call of the agent's own
            registers[REG_RAX] = -ENOSYS;
            return;
        }
        signals_notify_watcher(number, info, context);
        die_as_usual(number);
        return;
    }
    struct call call = {
        .number = info->si_syscall,
        .arguments = {registers[REG_RDI], registers[REG_RSI], registers[REG_RDX],
                      registers[REG_R10], registers[REG_R8], registers[REG_R9]},
        .context = context,
    };
    int saved_errno = errno;
    registers[REG_RAX] = clone_is_back(context) ? clone_finish(context) : call_dispatch(&call);
    errno = saved_errno;
}

bool trap_this_thread(const volatile char *selector)
{
    return kernel_call(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, untrapped_start,
                       untrapped_end - untrapped_start, selector) == 0;
}

void trap_remove_from_thread(void)
{
    kernel_call(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF);
}

bool trap_install(const volatile char *selector)
{
    calls_index();
    uint64_t only_ours = 1ULL << (SIGSYS - 1);
    struct kernel_sigaction action = {.handler = on_trap, .flags = SA_SIGINFO | SA_NODEFER};
    return signal_install(SIGSYS, action) == 0 &&
           kernel_call(SYS_rt_sigprocmask, SIG_UNBLOCK, &only_ours, NULL, sizeof only_ours) == 0 &&
           trap_this_thread(selector);
}

long call_untrapped(struct call *call)
{
    trap_remove_from_thread();
    call->context->uc_mcontext.gregs[REG_RIP] -= SYSCALL_INSTRUCTION_SIZE;
    return call->number;
}
