// Notes where a thread of Node was when a signal, a fault or a full heap came. This runs in signal
// handlers of a process that may be damaged, so it takes no lock of the program's and no memory.
#include "recorder/node/agent/endings.h"
#include "recorder/agent/recording.h"
#include "recorder/jvm/agent/endings.h"
#include "recorder/syscalls/modules.h"
#include "recorder/syscalls/signals.h"
#include "recorder/syscalls/threads.h"

#include <unwind.h>

// They are in a library that Node has loaded, and that the agent does not link.
#pragma weak _Unwind_Backtrace
#pragma weak _Unwind_GetIPInfo

enum { FRAMES_SAMPLED = 256, FRAMES_UNWOUND = 256, UNWINDER_STACK = 16 << 10 };

static long own_pid;
static _Atomic bool is_noting_frames;
static THREAD_LOCAL struct thread_ending *own_note;

static int own_thread(void)
{
    return self.in_program || self.id ? self.id : ENGINE_THREAD;
}

// A child shares the ring until it starts its own program.
static bool is_recording(void)
{
    return !tape_abandoned && kernel_call(SYS_getpid) == own_pid;
}

static enum thread_state present_state(void)
{
    return self.stage != CALL_NONE || self.parked ? THREAD_IN_CALL : THREAD_COMPUTING;
}

// False if the thread has noted a cause of its own since its last event. That is the first one.
static bool note(struct thread_ending ending, uintptr_t frame)
{
    if (own_note && (own_note->cause == ENDING_FULL_WORKER_HEAP ||
                     (own_note->cause > ENDING_STOPPED && own_note->event == tape_last_event())))
        return false;
    if (!own_note) {
        uint32_t index = ring->endings.threads_claimed++;
        if (index >= THREADS_NOTED)
            return false;
        own_note = &ring->endings.threads[index];
    }
    ending.thread = own_thread();
    ending.event = tape_last_event();
    ending.stretch_ms = milliseconds_since_event();
    ending.addon_call = self.computing ? 0 : addon_work.call;
    ending.origin_thread = thread_origin.thread;
    ending.origin_event = thread_origin.event;
    if (self.computing)
        ending.function_count =
            (uint32_t)stack_sample(frame, FRAMES_SAMPLED, ending.functions, FUNCTIONS_NOTED);
    *own_note = ending;
    return true;
}

void ending_note(enum ending_cause cause)
{
    outside_enter();
    if (own_pid && is_recording())
        note((struct thread_ending){.cause = cause}, (uintptr_t)__builtin_frame_address(0));
    outside_leave();
}

static void add_frame(uintptr_t address)
{
    struct ending_notes *notes = &ring->endings;
    uintptr_t bias;
    const char *path = module_path((const void *)address, &bias);
    if (!path || path == agent_path() || notes->frame_count >= NATIVE_FRAMES_NOTED)
        return;
    struct native_frame *frame = &notes->frames[notes->frame_count];
    memset(frame, 0, sizeof *frame);
    frame->address = address - bias;
    frame->is_addon = loaded_late((const void *)address);
    if (*path)
        memcpy(frame->path, path, strnlen(path, sizeof frame->path - 1));
    else
        kernel_call(SYS_readlink, "/proc/self/exe", frame->path, sizeof frame->path - 1);
    notes->frame_count++;
}

struct unwinding {
    uintptr_t interrupted; // the instruction; the frames before it are the handler's
    bool has_passed_it;
    int steps;
};

// A return address may already belong to the next function.
static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *context)
{
    struct unwinding *unwinding = context;
    int is_exact = 0;
    uintptr_t address = _Unwind_GetIPInfo(frame, &is_exact);
    if (unwinding->has_passed_it)
        add_frame(address - !is_exact);
    unwinding->has_passed_it |= is_exact && address == unwinding->interrupted;
    return ++unwinding->steps < FRAMES_UNWOUND ? _URC_NO_REASON : _URC_END_OF_STACK;
}

// The program's own stack for handlers may be small.
static bool has_stack_to_unwind(const ucontext_t *context)
{
    uintptr_t left = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)context->uc_stack.ss_sp;
    return left >= context->uc_stack.ss_size || left >= UNWINDER_STACK;
}

// After a call through a bad pointer, it starts from the caller.
static void unwind(void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (!belongs_to_a_module((const void *)registers[REG_RIP])) {
        registers[REG_RIP] = *(const greg_t *)registers[REG_RSP] - 1;
        registers[REG_RSP] += sizeof(greg_t);
    }
    if (!belongs_to_a_module((const void *)registers[REG_RIP]))
        return;
    add_frame((uintptr_t)registers[REG_RIP]);
    if (_Unwind_Backtrace && _Unwind_GetIPInfo && has_stack_to_unwind(context))
        _Unwind_Backtrace(visit_frame,
                          &(struct unwinding){.interrupted = (uintptr_t)registers[REG_RIP]});
}

static void note_frames(ucontext_t *context)
{
    if (atomic_exchange(&is_noting_frames, true))
        return;
    greg_t *registers = context->uc_mcontext.gregs;
    greg_t instruction = registers[REG_RIP], stack = registers[REG_RSP];
    ring->endings.faulting_thread = own_thread();
    ring->endings.frame_count = 0;
    signals_guard(unwind, context);
    registers[REG_RIP] = instruction;
    registers[REG_RSP] = stack;
    is_noting_frames = false;
}

// What another process sends is no fault, whichever signal it is.
static bool is_own_fault(const struct arrival *arrival)
{
    const siginfo_t *info = arrival->info;
    return signal_is_crash(arrival->number) &&
           (info->si_code > 0 || (info->si_code == SI_TKILL && info->si_pid == own_pid));
}

static void stay_until_killed(void)
{
    uint64_t all = UINT64_MAX;
    kernel_call(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof all);
    for (;;)
        kernel_call(SYS_pause);
}

static void before_signal(const struct arrival *arrival)
{
    int number = arrival->number;
    bool is_request = number == SIGSYS && arrival->info->si_code == SI_QUEUE &&
                      arrival->info->si_value.sival_int == ENDING_REQUEST;
    if (!(is_request || signal_is_crash(number) || signal_is_stop_request(number)) ||
        !is_recording())
        return;
    uintptr_t frame = (uintptr_t)arrival->context->uc_mcontext.gregs[REG_RBP];
    struct thread_ending ending = {
        .cause = is_own_fault(arrival) ? ENDING_FAULT : ENDING_STOPPED,
        .state = arrival->was_put_off ? THREAD_AT_EVENT : present_state(),
        .signal = number,
    };
    if ((ending.cause == ENDING_FAULT || self.in_program) && note(ending, frame) &&
        ending.cause == ENDING_FAULT)
        note_frames(arrival->context);
    if (is_request) {
        ring->endings.answers++;
        stay_until_killed();
    }
}

// A handler that puts the default back does so to die of the signal. Any other has dealt with it.
static void after_signal(int number, bool is_fatal_now)
{
    if (!is_fatal_now && own_note && own_note->signal == number && is_recording())
        own_note->cause = ENDING_UNKNOWN;
}

// A fault is noted even after the recording has stopped, as it does when a library is loaded.
void jvm_may_die(const struct jvm_death *death)
{
    struct ending_notes *notes = &ring->endings;
    if (notes->threads->cause == ENDING_FAULT || (tape_abandoned && death->cause != ENDING_FAULT))
        return;
    *notes->threads = (struct thread_ending){.thread = own_thread(),
                                             .cause = death->cause,
                                             .signal = death->signal,
                                             .event = tape_last_event()};
    notes->threads_claimed = 1;
    if (death->cause == ENDING_FAULT)
        note_frames(death->context);
}

void endings_begin(void)
{
    static const struct signal_watcher watcher = {.before = before_signal, .after = after_signal};
    own_pid = kernel_call(SYS_getpid);
    signals_watch(&watcher);
    ring->endings.takes_requests = true;
}
