#include "replayer/agent/fibers.h"

#include "recorder/syscalls/threads.h"
#include "replayer/agent/replaying.h"
#include "replayer/agent/stopwatch.h"
#include "replayer/agent/streams.h"

#include <errno.h>
#include <immintrin.h>
#include <inttypes.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdlib.h>

// Fibers get ids above every real thread's, since libc tells the owners of locks apart by id.
enum { FIRST_FIBER_ID = 1 << 23 };

enum fiber_state { RUNNABLE, AT_EVENT, BLOCKED, EXITED };

struct fiber {
    struct fiber *next;
    void *stack_pointer;
    uintptr_t thread_pointer;
    enum fiber_state state;
    bool in_program, has_timeout, timed_out;
    const void *awaited;
    int id;
    int *cleared_at_exit;
};

// A new fiber's stack starts like this, in the order in which switch.S pops it: what fiber_switch
// saves, then the rest of the registers at a clone.
struct first_frame {
    greg_t r15, r14, r13, r12, rbx, rbp;
    void (*launch)(void);
    greg_t rdi, rsi, rdx, r8, r9, r10, rip;
};

void fiber_switch(void **save, void *stack_pointer, uintptr_t thread_pointer);
void fiber_launch(void);

static struct fiber main_fiber, *current = &main_fiber, *unused;
static struct fiber *thawed; // while the others are frozen
static int last_id = FIRST_FIBER_ID;
static bool strict;
static bool program_may_wake; // a program fiber may be RUNNABLE, other than the current one

__attribute__((target("fsgsbase"))) void fibers_start(void)
{
    main_fiber = (struct fiber){.thread_pointer = _readfsbase_u64(), .id = last_id};
    tape_attach_thread();
}

void tape_attach_thread(void)
{
    current->in_program = true;
    program_may_wake |= strict; // the engine has run this one while another was between two events
    stream_of(self.id)->fiber = current;
}

void tape_detach_thread(void)
{
    current->in_program = false;
    stream_of(self.id)->fiber = NULL;
}

void tape_keep_strict_turns(void)
{
    strict = true;
}

void fibers_freeze(bool frozen)
{
    thawed = frozen ? current : NULL;
}

static bool may_run(const struct fiber *fiber)
{
    return !thawed || !fiber->in_program || fiber == thawed;
}

// Starts after the current fiber, so that one which yields lets the others run.
static struct fiber *find(enum fiber_state state, bool in_program, bool with_timeout)
{
    struct fiber *fiber = current;
    do {
        fiber = fiber->next ? fiber->next : &main_fiber;
        if (fiber->state == state && fiber->in_program == in_program && may_run(fiber) &&
            (!with_timeout || fiber->has_timeout))
            return fiber;
    } while (fiber != current);
    return NULL;
}

// While a thread is between two events, it and the engine take turns, and no other may begin one.
static struct fiber *choose_strictly(void)
{
    enum { MOST_TIMEOUTS = 1000000 };
    static int timeouts;
    struct fiber *fiber = current, *timed = NULL, *runnable = NULL;
    bool is_between = false;
    do {
        fiber = fiber->next ? fiber->next : &main_fiber;
        is_between |= fiber->in_program && (fiber->state == RUNNABLE || fiber->state == BLOCKED);
        if (!runnable && fiber->state == RUNNABLE && may_run(fiber))
            runnable = fiber;
        if (!timed && fiber->state == BLOCKED && fiber->has_timeout && may_run(fiber))
            timed = fiber;
    } while (fiber != current);
    if (!is_between) {
        timeouts = 0;
        return NULL;
    }
    if (runnable)
        return runnable;
    if (!timed || ++timeouts > MOST_TIMEOUTS)
        diverge("a thread waits for ever inside the runtime");
    timed->timed_out = true;
    return timed;
}

// A thread ran on from its last event before anyone made the next, so whatever it waits for comes
// first. A new fiber counts as the engine's until it says otherwise.
static struct fiber *choose(void)
{
    struct fiber *fiber = strict ? choose_strictly() : NULL;
    if (fiber)
        return fiber;
    fiber = find(RUNNABLE, true, false);
    program_may_wake = fiber != NULL;
    if (!fiber && find(BLOCKED, true, false))
        fiber = find(RUNNABLE, false, false);
    if (fiber)
        return fiber;

    const struct stream *stream = thawed ? NULL : stream_in_turn();
    if (stream && stream->fiber && stream->fiber->state == AT_EVENT)
        return stream->fiber;
    fiber = find(RUNNABLE, false, false);
    if (fiber)
        return fiber;
    fiber = find(BLOCKED, true, true);
    if (fiber) {
        fiber->timed_out = true;
        return fiber;
    }
    if (stream)
        diverge("event %" PRIu64 " is next, on thread %td, but that thread %s",
                stream->next.sequence, stream - stream_of(0),
                stream->fiber ? "waits for ever" : "is not running");
    if (streams_finished())
        respond_and_exit(RESPONSE_ENDED);
    diverge("no thread can go on");
}

static void unlink_current(void)
{
    struct fiber *before = &main_fiber;
    while (before->next != current)
        before = before->next;
    before->next = current->next;
    current->next = unused;
    unused = current;
}

static void suspend(enum fiber_state state)
{
    struct fiber *from = current;
    from->state = state;
    struct fiber *to = choose();
    if (state == EXITED)
        unlink_current();
    to->state = RUNNABLE;
    current = to;
    if (to == from)
        return;
    bool timed = from->in_program && self.id == image->thread;
    if (timed)
        stopwatch_pause();
    fiber_switch(&from->stack_pointer, to->stack_pointer, to->thread_pointer);
    if (timed)
        stopwatch_resume();
}

// A thread of a JVM may start while another is parked at the end, or on its way there.
void fiber_await_turn(void)
{
    if (streams_finished() && !image->follows_all)
        respond_and_exit(RESPONSE_ENDED);
    if (program_may_wake || stream_in_turn() != stream_of(self.id))
        suspend(AT_EVENT);
}

bool fiber_wait(const void *address, bool has_timeout)
{
    current->awaited = address;
    current->has_timeout = has_timeout;
    current->timed_out = false;
    suspend(BLOCKED);
    return !current->timed_out;
}

long fiber_wake(const void *address, long most)
{
    long woken = 0;
    for (struct fiber *fiber = &main_fiber; fiber && woken < most; fiber = fiber->next) {
        if (fiber->state == BLOCKED && fiber->awaited == address) {
            fiber->state = RUNNABLE;
            program_may_wake |= fiber->in_program;
            woken++;
        }
    }
    return woken;
}

long fiber_futex(const struct call *call)
{
    const uint32_t *word = pointer_argument(call, 0);
    switch (call->arguments[1] & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
    case FUTEX_WAIT_BITSET:
        if (*word != (uint32_t)call->arguments[2])
            return -EAGAIN;
        return fiber_wait(word, call->arguments[3] != 0) ? 0 : -ETIMEDOUT;
    case FUTEX_WAKE:
    case FUTEX_WAKE_BITSET:
        return fiber_wake(word, (int)call->arguments[2]);
    default:
        return -ENOSYS;
    }
}

// A yield lets every other fiber run that can, as a wait that times out does.
void fiber_sched_yield(void)
{
    if (current->in_program && !strict)
        fiber_wait(NULL, true);
    else
        suspend(RUNNABLE);
}

void fibers_rouse_engine(void)
{
    for (struct fiber *fiber = &main_fiber; fiber; fiber = fiber->next) {
        if (!fiber->in_program && fiber->state == BLOCKED && fiber->has_timeout) {
            fiber->timed_out = true;
            fiber->state = RUNNABLE;
        }
    }
    fiber_sched_yield();
}

long fiber_gettid(void)
{
    return current->id;
}

long fiber_clone(const struct call *call)
{
    const long needed = CLONE_VM | CLONE_THREAD | CLONE_SETTLS, flags = call->arguments[0];
    if ((flags & needed) != needed)
        return -EPERM;
    struct fiber *fiber = unused ? unused : calloc(1, sizeof *fiber);
    if (!fiber)
        return -ENOMEM;
    unused = fiber->next;

    const greg_t *r = call->context->uc_mcontext.gregs;
    struct first_frame *frame = (struct first_frame *)pointer_argument(call, 1) - 1;
    *frame = (struct first_frame){.r15 = r[REG_R15],
                                  .r14 = r[REG_R14],
                                  .r13 = r[REG_R13],
                                  .r12 = r[REG_R12],
                                  .rbx = r[REG_RBX],
                                  .rbp = r[REG_RBP],
                                  .launch = fiber_launch,
                                  .rdi = r[REG_RDI],
                                  .rsi = r[REG_RSI],
                                  .rdx = r[REG_RDX],
                                  .r8 = r[REG_R8],
                                  .r9 = r[REG_R9],
                                  .r10 = r[REG_R10],
                                  .rip = r[REG_RIP]};
    *fiber = (struct fiber){
        .next = main_fiber.next,
        .stack_pointer = frame,
        .thread_pointer = (uintptr_t)call->arguments[4],
        .id = ++last_id,
        .cleared_at_exit = flags & CLONE_CHILD_CLEARTID ? pointer_argument(call, 3) : NULL,
    };
    main_fiber.next = fiber;
    if (flags & CLONE_PARENT_SETTID)
        *(int *)pointer_argument(call, 2) = fiber->id;
    return fiber->id;
}

void fiber_exit(void)
{
    if (current == &main_fiber)
        diverge("the main thread exited on its own");
    if (current->in_program)
        stream_of(self.id)->fiber = NULL;
    if (current->cleared_at_exit) {
        *current->cleared_at_exit = 0;
        fiber_wake(current->cleared_at_exit, 1);
    }
    suspend(EXITED);
    __builtin_unreachable();
}
