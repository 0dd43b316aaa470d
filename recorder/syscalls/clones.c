#include "recorder/syscalls/clones.h"

#include "recorder/syscalls/locks.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <linux/sched.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const char clone_in_place[], clone_came_back[];
__attribute__((noreturn)) void clone_enter(const greg_t *registers);

// The request of a fork, vfork, clone or clone3.
struct request {
    uint64_t flags;
    greg_t stack;
    int *parent_id, *child_id, *descriptor;
};

// The process that this thread is starting.
struct launch {
    greg_t continuation;
    long result;
    struct request request;
};
THREAD_LOCAL struct launch clone_launch;

_Static_assert(offsetof(struct launch, continuation) == LAUNCH_CONTINUATION &&
                   offsetof(struct launch, result) == LAUNCH_RESULT &&
                   offsetof(struct thread, selector) == 0,
               "clones.S knows where these are");

struct cloned_thread {
    struct request request;
    gregset_t registers;
    int id;
    _Atomic int has_started;
};

static THREAD_LOCAL void **exit_jump; // of a cloned thread, for __builtin_longjmp

static _Atomic bool has_shared_memory;

void clone_note_shared_memory(void)
{
    has_shared_memory = true;
}

static struct request read_request(const struct call *call)
{
    const struct clone_args *wide = pointer_argument(call, 0);
    if (call->number == SYS_vfork)
        return (struct request){.flags = CLONE_VM | CLONE_VFORK};
    if (call->number == SYS_clone)
        return (struct request){.flags = (uint32_t)call->arguments[0],
                                .stack = call->arguments[1],
                                .parent_id = pointer_argument(call, 2),
                                .child_id = pointer_argument(call, 3),
                                .descriptor = pointer_argument(call, 2)};
    if (call->number == SYS_fork || !wide || call->arguments[1] < CLONE_ARGS_SIZE_VER0)
        return (struct request){0};
    return (struct request){.flags = wide->flags,
                            .stack = (greg_t)(wide->stack + wide->stack_size),
                            .parent_id = (int *)wide->parent_tid,
                            .child_id = (int *)wide->child_tid,
                            .descriptor = (int *)wide->pidfd};
}

// A child that ends before exec may have told its parent why through their shared memory, which the
// tape lacks. The kernel marks it as exiting before it wakes the parent.
static bool ended_before_exec(long child)
{
    enum { FLAGS_FIELD = 9, EXITING = 0x4, FORKED_WITHOUT_EXEC = 0x40 };
    char text[256];
    snprintf(text, sizeof text, "/proc/%ld/stat", child);
    long file = kernel_call(SYS_open, text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    long size = kernel_call(SYS_read, file, text, sizeof text - 1);
    kernel_call(SYS_close, file);
    text[size > 0 ? size : 0] = 0;
    const char *at = strrchr(text, ')'); // the end of the second field
    for (int field = 2; at && field < FLAGS_FIELD; field++)
        at = strchr(at + 1, ' ');
    unsigned long flags = at ? strtoul(at, NULL, 10) : 0;
    return (flags & EXITING) && (flags & FORKED_WITHOUT_EXEC);
}

// A replay starts no process, and is given the recorded id.
static long transfer_child(const struct request *request, long child)
{
    tape_begin(EVENT_FORK);
    child = tape_integer(child);
    if (child > 0 && (request->flags & CLONE_PARENT_SETTID) && request->parent_id)
        tape_bytes(request->parent_id, sizeof(int));
    if (child > 0 && (request->flags & CLONE_PIDFD))
        tape_bytes(request->descriptor, sizeof(int));
    tape_end();
    return child;
}

// The child of vfork runs on this stack, over the trap's frame, so the call is made after the trap
// has returned. The child inherits `self` or shares it, and must not be taken for the program.
static long start_process(struct call *call, const struct request *request)
{
    if (replaying)
        return transfer_child(request, 0);
    greg_t *registers = call->context->uc_mcontext.gregs;
    clone_launch = (struct launch){.continuation = registers[REG_RIP], .request = *request};
    registers[REG_RIP] = (greg_t)clone_in_place;
    outside_enter();
    self.in_program = false;
    return call->number;
}

bool clone_is_back(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_RIP] == (greg_t)clone_came_back;
}

long clone_finish(ucontext_t *context)
{
    struct launch launch = clone_launch;
    context->uc_mcontext.gregs[REG_RIP] = launch.continuation;
    self.in_program = true;
    inside_enter();
    if (!on_tape())
        return launch.result;
    bool is_copy = !(launch.request.flags & CLONE_VM);
    if (is_copy && has_shared_memory)
        tape_warn_soon(WARN_OF_SHARED_MEMORY);
    if (!is_copy && launch.result > 0 && ended_before_exec(launch.result))
        tape_warn_soon(WARN_OF_VFORK);
    return transfer_child(&launch.request, launch.result);
}

// Does what the kernel would before the thread runs, and then lets the parent go on.
static void begin_thread(struct cloned_thread *thread)
{
    const struct request *request = &thread->request;
    uint64_t unshared = ~request->flags & (CLONE_FS | CLONE_FILES);
    if (!replaying && unshared)
        kernel_call(SYS_unshare, unshared);
    thread->id = (int)call_directly(&(struct call){.number = SYS_gettid});
    if ((request->flags & CLONE_PARENT_SETTID) && request->parent_id)
        *request->parent_id = thread->id;
    if ((request->flags & CLONE_CHILD_SETTID) && request->child_id)
        *request->child_id = thread->id;
    thread->has_started = true;
    call_outside(&(struct call){.number = SYS_futex,
                                .arguments = {(long)&thread->has_started, FUTEX_WAKE_PRIVATE, 1}});
}

static void *run_thread(void *context)
{
    const struct cloned_thread thread = *(struct cloned_thread *)context;
    int *const cleared =
        thread.request.flags & CLONE_CHILD_CLEARTID ? thread.request.child_id : NULL;
    begin_thread(context);

    // If the recording stops, the exit is not trapped, and the kernel has to clear the word.
    int *cleared_for_libc = NULL;
    if (!replaying) {
        kernel_call(SYS_prctl, PR_GET_TID_ADDRESS, &cleared_for_libc);
        kernel_call(SYS_set_tid_address, cleared);
    }
    void *landing[5];
    exit_jump = landing;
    if (!__builtin_setjmp(landing))
        clone_enter(thread.registers);
    exit_jump = NULL;
    if (!replaying)
        kernel_call(SYS_set_tid_address, cleared_for_libc);
    if (cleared) {
        *cleared = 0;
        call_outside(
            &(struct call){.number = SYS_futex, .arguments = {(long)cleared, FUTEX_WAKE, 1}});
    }
    return NULL;
}

void clone_exit(void)
{
    if (exit_jump)
        __builtin_longjmp(exit_jump, 1);
}

static int await_start(const struct cloned_thread *thread)
{
    while (!thread->has_started)
        kernel_call(SYS_futex, &thread->has_started, FUTEX_WAIT_PRIVATE, false, NULL);
    return 0;
}

// The agent needs thread-local storage of its own on each thread, which only libc can make. So a
// thread of libc's moves to the given stack, and goes on from the call.
static long start_thread(struct call *call, const struct request *request)
{
    struct cloned_thread thread = {.request = *request};
    memcpy(thread.registers, call->context->uc_mcontext.gregs, sizeof thread.registers);
    thread.registers[REG_RSP] = request->stack;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_t unused;
    if (pthread_create(&unused, &attributes, run_thread, &thread) != 0)
        return call_unrecordable(call);
    WAIT(await_start(&thread));
    return thread.id;
}

static bool is_plain_thread(const struct request *request)
{
    const uint64_t needed = CLONE_VM | CLONE_THREAD | CLONE_SIGHAND;
    const uint64_t allowed = CLONE_FS | CLONE_FILES | CLONE_SYSVSEM | CLONE_IO | CLONE_PARENT |
                             CLONE_PARENT_SETTID | CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID |
                             CLONE_DETACHED | CLONE_UNTRACED | CSIGNAL;
    if ((request->flags & ~allowed) != needed || !request->stack)
        return false;
    // A kernel may be built without the first, and a container may forbid the second.
    int *word;
    bool shares_all = (request->flags & CLONE_FS) && (request->flags & CLONE_FILES);
    return replaying || (kernel_call(SYS_prctl, PR_GET_TID_ADDRESS, &word) == 0 &&
                         (shares_all || kernel_call(SYS_unshare, 0) == 0));
}

long clone_start(struct call *call)
{
    if (!has_native_rules())
        return call->number == SYS_clone3 ? call_refused(call) : call_unrecordable(call);
    struct request request = read_request(call);
    if (is_plain_thread(&request))
        return start_thread(call, &request);
    bool runs_alongside = (request.flags & CLONE_VM) && !(request.flags & CLONE_VFORK);
    if (!runs_alongside && !(request.flags & (CLONE_THREAD | CLONE_SETTLS)))
        return start_process(call, &request);
    tape_abandon("it started %s, which reprise cannot record",
                 request.flags & CLONE_THREAD ? "a thread without pthread_create"
                                              : "a process that shares its memory");
    return call_untrapped(call);
}
