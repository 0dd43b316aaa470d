// Answers the system calls that are not on the tape: the engine's own, and an evaluation's. They
// get memory, time and threads, and find nothing else in the world.
#include "recorder/syscalls/signals.h"
#include "replayer/agent/fibers.h"
#include "replayer/agent/replaying.h"

#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>

// Node's platform and its tracing have event loops of their own, which other threads wake. A loop's
// poller and its eventfd get the same number.
enum { ANY_DESCRIPTOR = 1000, FIRST_LOOP, MAX_LOOPS = 8 };
enum { ANY_PROCESS = 1 };

static bool woken[MAX_LOOPS];
static int loops;

void (*before_crash)(void);

static bool *loop_of(long descriptor)
{
    unsigned index = (unsigned)descriptor - FIRST_LOOP;
    return index < MAX_LOOPS ? &woken[index] : NULL;
}

static long await_wake(int descriptor, struct epoll_event *event, int timeout)
{
    bool *loop = loop_of(descriptor);
    if (!timeout && !(loop && *loop))
        return 0;
    while (!loop || !*loop)
        fiber_wait(loop, false);
    *loop = false;
    *event = (struct epoll_event){EPOLLIN, {.fd = descriptor}};
    return 1;
}

// What the engine prints as it crashes is kept, to explain the crash.
static long write_nowhere(const struct call *call)
{
    bool *loop = loop_of(call->arguments[0]);
    if (loop) {
        *loop = true;
        fiber_wake(loop, 1);
    }
    return call->arguments[0] == LOG_FD ? call_kernel(call) : call->arguments[2];
}

// A fork must copy all memory, so no mapping may be shared.
static long map_private(struct call *call)
{
    if (!(call->arguments[3] & MAP_ANONYMOUS))
        return -EBADF;
    call->arguments[3] = (call->arguments[3] & ~MAP_SHARED) | MAP_PRIVATE;
    if (!(call->arguments[3] & MAP_STACK))
        return call_kernel(call);

    // A JVM's stacks are very large, and only the pages that they use should count.
    call->arguments[3] |= MAP_NORESERVE;
    long stack = call_kernel(call);
    if (!kernel_failed(stack))
        kernel_call(SYS_madvise, stack, call->arguments[1], MADV_NOHUGEPAGE);
    return stack;
}

static long advise(const struct call *call)
{
    int advice = (int)call->arguments[2];
    return advice == MADV_DONTNEED || advice == MADV_FREE ? call_kernel(call) : 0;
}

// Node's handler for a fault that is not WebAssembly's ends in abort(), since it finds no terminal.
__attribute__((noreturn)) static void crash(int signal)
{
    if (before_crash)
        before_crash();
    if (last_fault.signal)
        diverge("the replay crashed with signal %d at %#lx", last_fault.signal,
                last_fault.instruction);
    diverge("the replay crashed with signal %d", signal);
}

long call_outside(struct call *call)
{
    if (runtime_answers(call))
        return call->result;
    switch (call->number) {
    case SYS_mmap:
        return map_private(call);
    case SYS_madvise:
        return advise(call);
    case SYS_munmap:
    case SYS_mremap:
    case SYS_mprotect:
    case SYS_brk:
    case SYS_clock_gettime:
    case SYS_clock_getres:
    case SYS_gettimeofday:
    case SYS_getrandom:
    case SYS_uname:
    case SYS_exit_group:
        return call_kernel(call);

    case SYS_clone:
        return fiber_clone(call);
    case SYS_futex:
        return fiber_futex(call);
    case SYS_gettid:
        return fiber_gettid();
    case SYS_exit:
        fiber_exit();
    case SYS_sched_yield:
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
        fiber_sched_yield();
        return 0;

    case SYS_rt_sigaction:
        return signal_set_action(call);
    case SYS_rt_sigprocmask:
        return signal_set_mask(call);
    case SYS_tgkill:
        if (call->arguments[2] == SIGPROF) // V8's profiler asks for a sample, but we time those
            return 0;
        crash((int)call->arguments[2]);

    case SYS_epoll_create1:
        return FIRST_LOOP + loops++;
    case SYS_eventfd2:
        return FIRST_LOOP + loops - 1;
    case SYS_pipe2:
        memcpy(pointer_argument(call, 0), (int[]){ANY_DESCRIPTOR, ANY_DESCRIPTOR}, 2 * sizeof(int));
        return 0;
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
        return await_wake((int)call->arguments[0], pointer_argument(call, 1),
                          (int)call->arguments[3]);
    case SYS_read:
        return -EAGAIN;
    case SYS_write:
        return write_nowhere(call);
    case SYS_getpid:
        return ANY_PROCESS;
    case SYS_close:
    case SYS_epoll_ctl:
    case SYS_set_robust_list:
    case SYS_sigaltstack:
        return 0;
    default:
        return -ENOSYS;
    }
}
