// This runs in signal handlers of a process that may be damaged, so it takes none of the program's
// locks and allocates no memory.
#include "recorder/node/recording/endings.h"

#include "recorder/agent/endings.h"
#include "recorder/agent/recording.h"
#include "recorder/node/agent/endings.h"
#include "recorder/syscalls/signals.h"
#include "recorder/syscalls/threads.h"

enum { FRAMES_SAMPLED = 256 };

static long own_pid;
static THREAD_LOCAL struct thread_ending *own_note;

// A child shares the ring until it starts its own program.
static bool is_recording(void)
{
    return !tape_abandoned && kernel_call(SYS_getpid) == own_pid;
}

static enum thread_state present_state(void)
{
    return self.stage != CALL_NONE || self.parked ? THREAD_IN_CALL : THREAD_COMPUTING;
}

// Notes an ending. Gives false if the thread has already noted a fault or a full heap since its
// last event, because the first cause is the one that counts.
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
    ending.thread = endings_own_thread();
    ending.event = tape_last_event();
    ending.stretch_ms = tape_ms_since_event();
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

// A signal from another process is never a fault, whichever signal it is.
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
        .state = arrival->was_deferred ? THREAD_AT_EVENT : present_state(),
        .signal = number,
    };
    if ((ending.cause == ENDING_FAULT || self.in_program) && note(ending, frame) &&
        ending.cause == ENDING_FAULT)
        endings_note_frames(arrival->context);
    if (is_request) {
        ring->endings.answers++;
        stay_until_killed();
    }
}

// A handler that restores the default action does so in order to die of the signal. Any other has
// dealt with it, so the note is withdrawn.
static void after_signal(int number, bool is_fatal_now)
{
    if (!is_fatal_now && own_note && own_note->signal == number && is_recording())
        own_note->cause = ENDING_UNKNOWN;
}

void endings_begin(void)
{
    static const struct signal_watcher watcher = {.before = before_signal, .after = after_signal};
    own_pid = kernel_call(SYS_getpid);
    signals_watch(&watcher);
    ring->endings.takes_requests = true;
}
