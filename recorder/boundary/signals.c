#include "recorder/boundary/signals.h"

#include <errno.h>

struct fault last_fault;
void (*on_stack_fault)(uintptr_t instruction);

// A runtime tries the pages as far ahead as a frame and its callees might need.
enum { STACK_PROBE_BYTES = 1 << 20 };

// What the program asked for, where the kernel has something else.
static struct kernel_sigaction wanted[NSIG];

static uint64_t bit_of(int number)
{
    return 1ULL << (number - 1);
}

static bool is_function(const struct kernel_sigaction *action)
{
    return (uintptr_t)action->handler > (uintptr_t)SIG_IGN;
}

static bool is_fault(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE;
}

static long install_wrapped(int number, struct kernel_sigaction action);

// A handler may end the process, and a call that has been made must get on the tape first. So the
// signal is sent again, and stays blocked until then.
static bool put_off(int number, siginfo_t *info, ucontext_t *context)
{
    extern const char kernel_call_returned[];
    bool made = self.stage == CALL_MADE ||
                (self.stage == CALL_MAKING &&
                 context->uc_mcontext.gregs[REG_RIP] == (greg_t)kernel_call_returned);
    // One that the call's own mask let in could not be unblocked again.
    bool is_blocked = *(uint64_t *)&context->uc_sigmask & bit_of(number);
    if (!made || is_blocked || self.outside || is_fault(number) ||
        (wanted[number].flags & SA_NODEFER))
        return false;
    if (wanted[number].flags & SA_RESETHAND)
        install_wrapped(number, wanted[number]);
    *(uint64_t *)&context->uc_sigmask |= bit_of(number);
    self.signals_put_off |= bit_of(number);
    return kernel_call(SYS_rt_tgsigqueueinfo, kernel_call(SYS_getpid), kernel_call(SYS_gettid),
                       number, info) == 0;
}

static void run_handler(int number, siginfo_t *info, void *context)
{
    if (put_off(number, info, context))
        return;
    if (is_fault(number))
        last_fault = (struct fault){number, ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP]};
    uintptr_t stack = (uintptr_t)((ucontext_t *)context)->uc_mcontext.gregs[REG_RSP];
    if (on_stack_fault && number == SIGSEGV && stack - (uintptr_t)info->si_addr < STACK_PROBE_BYTES)
        on_stack_fault((uintptr_t)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP]);
    if (number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGTERM)
        tape_signal_came(number, info->si_code == SI_KERNEL ? 0 : info->si_pid);
    char selector = self.selector; // the signal may have come halfway through outside_enter()
    outside_enter();
    wanted[number].handler(number, info, context);
    self.outside--;
    self.selector = selector;
}

// A trapped call with SIGSYS blocked kills the process, so no mask ever holds it.
long signal_install(int number, struct kernel_sigaction action)
{
    action.flags |= SA_HAS_RESTORER;
    action.restorer = kernel_return_from_signal;
    action.mask &= ~bit_of(SIGSYS);
    return kernel_call(SYS_rt_sigaction, number, &action, NULL, sizeof action.mask);
}

static long install_wrapped(int number, struct kernel_sigaction action)
{
    if (is_function(&action)) {
        wanted[number] = action;
        action.handler = run_handler;
        action.flags |= SA_SIGINFO;
    }
    return signal_install(number, action);
}

static long read_action(int number, struct kernel_sigaction *action)
{
    long result = kernel_call(SYS_rt_sigaction, number, NULL, action, sizeof action->mask);
    if (result == 0 && (action->handler == run_handler || number == SIGSYS))
        *action = wanted[number];
    return result;
}

void signal_adopt(int number)
{
    struct kernel_sigaction action;
    if (!replaying && read_action(number, &action) == 0 && is_function(&action))
        install_wrapped(number, action);
}

// A replay gets no signals from outside, but WebAssembly relies on catching its own faults.
long signal_set_action(struct call *call)
{
    int number = (int)call->arguments[0];
    const struct kernel_sigaction *action = pointer_argument(call, 1);
    struct kernel_sigaction old, *old_out = pointer_argument(call, 2);
    long result = read_action(number, &old);
    if (result == 0 && action) {
        if (number == SIGSYS)
            wanted[number] = *action;
        else if (!replaying || is_fault(number) || number == SIGKILL || number == SIGSTOP)
            result = install_wrapped(number, *action);
    }
    if (result == 0 && old_out)
        *old_out = old;
    return result;
}

// A handler that is installed outside must be wrapped too, or its first system call would be fatal.
EXPORTED int sigaction(int number, const struct sigaction *restrict action,
                       struct sigaction *restrict old)
{
    if (replaying || !self.in_program || !self.outside || tape_abandoned)
        return NEXT(sigaction)(number, action, old);
    struct kernel_sigaction before;
    bool was_wrapped = read_action(number, &before) == 0 && is_function(&before);
    int result = NEXT(sigaction)(number, action, old);
    if (result == 0 && old && was_wrapped) {
        old->sa_sigaction = before.handler;
        old->sa_flags = (int)before.flags;
    }
    if (result == 0 && action)
        signal_adopt(number);
    return result;
}

// Returning from the trap restores the mask from its context, so that is the one to change.
long signal_set_mask(struct call *call)
{
    uint64_t *mask = (uint64_t *)&call->context->uc_sigmask;
    const uint64_t *set = pointer_argument(call, 1);
    uint64_t old = *mask, *old_out = pointer_argument(call, 2);
    int how = (int)call->arguments[0];
    if (set && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
        return -EINVAL;
    if (set && !replaying) {
        uint64_t fresh = how == SIG_BLOCK ? old | *set : how == SIG_UNBLOCK ? old & ~*set : *set;
        *mask = fresh & ~bit_of(SIGSYS);
    }
    if (old_out)
        *old_out = old;
    return 0;
}

// The alternate stack is restored from the context too.
static long set_alternate_stack(struct call *call)
{
    long result = call_outside(call);
    if (!replaying)
        kernel_call(SYS_sigaltstack, NULL, &call->context->uc_stack);
    return result;
}

long signal_return(struct call *call)
{
    call->context->uc_mcontext.gregs[REG_RIP] = (greg_t)kernel_return_from_signal;
    return 0;
}

// The call may never return, so an event before it shows that the program got this far.
static long send_signal(struct call *call)
{
    tape_turn(EVENT_LAST_WORDS);
    return call_recorded(call);
}

static const struct call_row rows[] = {
    SPECIAL(signal_set_action, rt_sigaction, ANY),  SPECIAL(signal_set_mask, rt_sigprocmask, ANY),
    SPECIAL(signal_return, rt_sigreturn, ANY),      SPECIAL(set_alternate_stack, sigaltstack, ANY),
    SPECIAL(send_signal, kill, INT, INT),           SPECIAL(send_signal, tkill, ANY, INT),
    SPECIAL(send_signal, tgkill, ANY, ANY, INT),    RECORDED(pause, ANY),
    RECORDED(rt_sigpending, OUT(uint64_t)),         RECORDED(rt_sigsuspend, ANY),
    RECORDED(rt_sigtimedwait, ANY, OUT(siginfo_t)), RECORDED(signalfd4, INT),
};
CALL_TABLE(signal_calls, rows);
