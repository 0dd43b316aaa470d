#include "recorder/syscalls/signals.h"

#include "recorder/syscalls/modules.h"

#include <errno.h>
#include <sys/mman.h>

struct fault last_fault;
void (*on_stack_fault)(uintptr_t instruction);

// A runtime probes the stack this far ahead, for a frame and its callees.
enum { STACK_PROBE_BYTES = 1 << 20 };

// The actions that the program asked for, where the kernel has the agent's wrapper instead.
static struct kernel_sigaction wanted[NSIG];

// A replay blocks no signal and handles only faults, but tells the program what it has asked for.
static struct kernel_sigaction replayed_actions[NSIG];
static THREAD_LOCAL uint64_t replayed_mask;

enum { LENT_STACK_SIZE = 128 << 10 };

enum { SIGNAL_CANCEL = 32 }; // libc sends it for pthread_cancel

static const struct signal_watcher *watcher;
static fault_claimer *claimer;
static THREAD_LOCAL uint64_t resent; // the signals that were deferred
static THREAD_LOCAL void **guard;    // where signals_guard() resumes after a fault, or NULL
static THREAD_LOCAL stack_t lent_stack;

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

bool signal_is_crash(int number)
{
    return is_fault(number) || number == SIGABRT || number == SIGTRAP;
}

bool signal_is_stop_request(int number)
{
    return number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGTERM;
}

static bool needs_wrapping(int number, const struct kernel_sigaction *action)
{
    bool is_wanted = (watcher && signal_is_crash(number)) || (claimer && number == SIGSEGV);
    return is_function(action) || (is_wanted && !action->handler);
}

static long install_wrapped(int number, struct kernel_sigaction action);
static long read_action(int number, struct kernel_sigaction *action);

static bool send_again(int number, const siginfo_t *info)
{
    return kernel_call(SYS_rt_tgsigqueueinfo, kernel_call(SYS_getpid), kernel_call(SYS_gettid),
                       number, info) == 0;
}

// A handler may end the process, and a call that has been made must get on the tape first. So the
// signal is sent again, and stays blocked until then.
static bool defer_signal(int number, siginfo_t *info, ucontext_t *context)
{
    extern const char kernel_call_returned[];
    bool made = self.stage == CALL_MADE ||
                (self.stage == CALL_MAKING &&
                 context->uc_mcontext.gregs[REG_RIP] == (greg_t)kernel_call_returned);
    // A signal that only the call's own mask let in is not deferred, since it could not be
    // unblocked again.
    bool is_blocked = *(uint64_t *)&context->uc_sigmask & bit_of(number);
    if (!made || is_blocked || self.outside || is_fault(number) ||
        (wanted[number].flags & SA_NODEFER))
        return false;
    if (wanted[number].flags & SA_RESETHAND)
        install_wrapped(number, wanted[number]);
    *(uint64_t *)&context->uc_sigmask |= bit_of(number);
    self.deferred_signals |= bit_of(number);
    resent |= bit_of(number);
    return send_again(number, info);
}

static void notify_watcher(struct arrival arrival)
{
    int saved_errno = errno;
    char selector = self.selector;
    arrival.was_deferred = resent & bit_of(arrival.number);
    resent &= ~bit_of(arrival.number);
    if (!watcher)
        return;
    outside_enter();
    watcher->before(&arrival);
    self.outside--;
    self.selector = selector;
    errno = saved_errno;
}

void signals_notify_watcher(int number, const siginfo_t *info, void *context)
{
    notify_watcher(
        (struct arrival){.number = number, .info = info, .context = context, .is_fatal = true});
}

// The signal comes again as this handler returns, so a core file shows where the fault was. A
// replay cannot send a signal, so it repeats the fault.
static void die_of(int number, const siginfo_t *info, ucontext_t *context)
{
    signals_notify_watcher(number, info, context);
    signal_install(number, (struct kernel_sigaction){0});
    if (!replaying)
        send_again(number, info);
    else if (number == SIGTRAP)
        context->uc_mcontext.gregs[REG_RIP]--; // to its int3
}

static void run_handler(int number, siginfo_t *info, void *context)
{
    if (claimer && number == SIGSEGV && claimer(info, context))
        return;
    if (guard && signal_is_crash(number) && info->si_code > 0)
        __builtin_longjmp(guard, 1);
    struct kernel_sigaction action = wanted[number];
    if (!is_function(&action)) {
        die_of(number, info, context);
        return;
    }
    if (defer_signal(number, info, context))
        return;
    bool is_watched = watcher && signal_is_crash(number);
    if (is_watched && (action.flags & SA_RESETHAND))
        install_wrapped(number, (struct kernel_sigaction){0});
    notify_watcher((struct arrival){.number = number, .info = info, .context = context});
    if (is_fault(number))
        last_fault = (struct fault){number, ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP]};
    uintptr_t stack = (uintptr_t)((ucontext_t *)context)->uc_mcontext.gregs[REG_RSP];
    if (on_stack_fault && number == SIGSEGV && stack - (uintptr_t)info->si_addr < STACK_PROBE_BYTES)
        on_stack_fault((uintptr_t)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP]);
    if (signal_is_stop_request(number))
        tape_note_signal(number, info->si_code == SI_KERNEL ? 0 : info->si_pid);
    if (watcher && !signal_is_crash(number) && modules_loaded_late(action.handler))
        tape_warn_soon(WARN_OF_HANDLER);
    if (number == SIGNAL_CANCEL && !self.parked) // the thread may end outside, with the baton
        tape_yield();
    char selector = self.selector; // the signal may have come halfway through outside_enter()
    outside_enter();
    action.handler(number, info, context);
    if (watcher && watcher->after && (is_watched || signal_is_stop_request(number)) &&
        read_action(number, &action) == 0) {
        watcher->after(number, !action.handler);
        if (is_watched && !action.handler) // signal() may have restored the default unseen
            install_wrapped(number, action);
    }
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
    if (needs_wrapping(number, &action)) {
        wanted[number] = action;
        if (!action.handler)
            action = (struct kernel_sigaction){0};
        action.handler = run_handler;
        action.flags |= SA_SIGINFO;
        // From glibc 2.41 its handler cancels only a call that libc itself is making, and ours
        // would go on waiting. libc also cancels when the call fails with EINTR.
        if (number == SIGNAL_CANCEL)
            action.flags &= ~(unsigned long)SA_RESTART;
        if (watcher && number == SIGSEGV && !replaying)
            action.flags |= SA_ONSTACK;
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
    if (!replaying && read_action(number, &action) == 0 && needs_wrapping(number, &action))
        install_wrapped(number, action);
}

void signals_watch(const struct signal_watcher *new_watcher)
{
    watcher = new_watcher;
    struct kernel_sigaction action;
    for (int number = 1; number < NSIG; number++)
        if (signal_is_crash(number) && read_action(number, &action) == 0)
            install_wrapped(number, action);
}

void signals_claim_faults(fault_claimer *new_claimer)
{
    claimer = new_claimer;
    struct kernel_sigaction action;
    if (read_action(SIGSEGV, &action) == 0)
        install_wrapped(SIGSEGV, action);
}

// Faults are unblocked meanwhile, since a blocked fault would kill the process.
bool signals_guard(void (*function)(void *), void *context)
{
    void *landing[5], **outer = guard;
    uint64_t faults = bit_of(SIGSEGV) | bit_of(SIGBUS) | bit_of(SIGILL) | bit_of(SIGTRAP), mask = 0;
    volatile bool returned = false;
    kernel_call(SYS_rt_sigprocmask, SIG_UNBLOCK, &faults, &mask, sizeof mask);
    if (!__builtin_setjmp(landing)) {
        guard = landing;
        function(context);
        returned = true;
    }
    guard = outer;
    if (!returned || (mask & faults))
        kernel_call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    return returned;
}

void signals_lend_stack(void)
{
    if (replaying || !watcher || lent_stack.ss_size)
        return;
    stack_t own = {0};
    lent_stack.ss_size = LENT_STACK_SIZE;
    if (kernel_call(SYS_sigaltstack, NULL, &own) < 0 || !(own.ss_flags & SS_DISABLE))
        return;
    long memory = kernel_call(SYS_mmap, NULL, LENT_STACK_SIZE, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (kernel_failed(memory))
        return;
    lent_stack.ss_sp = (void *)memory;
    kernel_call(SYS_sigaltstack, &lent_stack, NULL);
}

void signals_take_stack_back(void)
{
    stack_t own = {0};
    if (!lent_stack.ss_sp || kernel_call(SYS_sigaltstack, NULL, &own) < 0)
        return;
    if (own.ss_sp == lent_stack.ss_sp)
        kernel_call(SYS_sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, NULL);
    kernel_call(SYS_munmap, lent_stack.ss_sp, LENT_STACK_SIZE);
}

// A replay gets no signals from outside, but WebAssembly relies on catching its own faults.
long signal_set_action(struct call *call)
{
    int number = (int)call->arguments[0];
    const struct kernel_sigaction *action = pointer_argument(call, 1);
    struct kernel_sigaction old, *old_out = pointer_argument(call, 2);
    long result = read_action(number, &old);
    if (number == SIGNAL_CANCEL && action) // from glibc 2.34, the first pthread_cancel does this
        tape_warn_soon(WARN_OF_CANCEL);
    if (result == 0 && action) {
        if (number == SIGSYS)
            wanted[number] = *action;
        else if (!replaying || is_fault(number) || number == SIGKILL || number == SIGSTOP)
            result = install_wrapped(number, *action);
    }
    if (result == 0 && replaying && !is_fault(number) && number != SIGSYS) {
        old = replayed_actions[number];
        replayed_actions[number] = action ? *action : old;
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
    bool was_wrapped = read_action(number, &before) == 0 && needs_wrapping(number, &before);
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
    uint64_t *mask = replaying ? &replayed_mask : (uint64_t *)&call->context->uc_sigmask;
    const uint64_t *set = pointer_argument(call, 1);
    uint64_t old = *mask, *old_out = pointer_argument(call, 2);
    int how = (int)call->arguments[0];
    if (set && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
        return -EINVAL;
    if (set) {
        uint64_t fresh = how == SIG_BLOCK ? old | *set : how == SIG_UNBLOCK ? old & ~*set : *set;
        *mask = fresh & ~(bit_of(SIGSYS) | bit_of(SIGKILL) | bit_of(SIGSTOP));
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
    if (call->number == SYS_tgkill && (int)call->arguments[2] == SIGNAL_CANCEL)
        tape_warn_soon(WARN_OF_CANCEL);
    tape_turn(EVENT_LAST_WORDS);
    return call_recorded(call);
}

static const struct call_row rows[] = {
    SPECIAL(signal_set_action, rt_sigaction, ANY),
    SPECIAL(signal_set_mask, rt_sigprocmask, ANY),
    SPECIAL(signal_return, rt_sigreturn, ANY),
    SPECIAL(set_alternate_stack, sigaltstack, ANY),
    SPECIAL(send_signal, kill, INT, INT),
    SPECIAL(send_signal, tkill, ANY, INT),
    SPECIAL(send_signal, tgkill, ANY, ANY, INT),
    RECORDED(pause, ANY),
    RECORDED(rt_sigpending, OUT(uint64_t)),
    RECORDED(rt_sigsuspend, ANY),
    RECORDED(rt_sigtimedwait, ANY, OUT(siginfo_t)),
    RECORDED(signalfd4, INT),
    RECORDED(signalfd, INT),
    SPECIAL(send_signal, pidfd_send_signal, INT, INT),
    SPECIAL(send_signal, rt_sigqueueinfo, ANY, INT),
    SPECIAL(send_signal, rt_tgsigqueueinfo, ANY, ANY, INT),
};
CALL_TABLE(signal_calls, rows);
