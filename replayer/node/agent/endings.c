#include "replayer/node/agent/endings.h"

#include "recorder/node/agent/endings.h"
#include "recorder/syscalls/modules.h"
#include "replayer/agent/fibers.h"
#include "replayer/agent/ticks.h"
#include "replayer/node/agent/allocators.h"
#include "replayer/node/agent/debugger.h"

#include <sys/param.h>

// A loop is taken to be endless after this many blocks, or after this many timer ticks if its
// blocks are slow, or once it has added this much to a heap that it filled.
enum { ENOUGH_BLOCKS = 10000000, TICK_MS = 20, ENOUGH_TICKS = 20, ENOUGH_HEAP = 16 << 20 };

// The stack that the recording noted is sought for several times as long as the recording took to
// get there, and then given up.
enum { SLOWER_BY = 10, SHORTEST_SEARCH_MS = 1000, LONGEST_SEARCH_MS = 20000 };

// The stack is looked at in every block at first, and then ever more rarely.
enum { BLOCKS_SO_FAR_PER_STRIDE = 512, LONGEST_STRIDE = 8191 };

// These are more than a recording samples, since its compilers had inlined more.
enum { FRAMES_SAMPLED = 1024, FUNCTIONS_SAMPLED = 4 * FUNCTIONS_NOTED };

// A process may stay in the last block for this many timer ticks, since a call in it may never
// return. The search for failures leaves sooner, so that a debugger can reach any position that the
// search names.
enum { TICKS_FOR_SEARCH = 5, TICKS_FOR_DEBUGGER = 15 };

// Native code does not hear V8's request to stop, and is cut off this much later.
enum { TICKS_FOR_NATIVE_CODE = 15 };

// The block at which the run ends. All forks share it, so that they agree. It is 0 until the first
// has got there.
static uint64_t *last_block;

static bool is_running_on;
static uint64_t first_block;
// the last block in which the stack was as the recording noted it, or 0
static uint64_t noted_block;
static uint32_t addon_depth; // the depth of the addon's call that never returned, once it has begun
static size_t least_heap, heap_growth;
static int ticks, ticks_overdue;

// The thread whose call of an addon ended the process, once it has started, and its work.
static const struct thread *fatal_thread;
static const struct addon_work *fatal_work;

static const struct thread_ending *noted(void)
{
    return &image->ending;
}

static bool filled_heap(void)
{
    return noted()->cause >= ENDING_FULL_HEAP;
}

void ending_note(enum ending_cause cause)
{
    (void)cause;
}

// The last allocation before a heap is full says little, so the function that allocated most is
// blamed.
static struct run_end blame_allocator(struct run_end end)
{
    struct allocator busiest = allocators_find_busiest(end.function);
    if (end.how == RUN_END_BUSY || !busiest.block || same_function(busiest.function, end.function))
        return end;
    return (struct run_end){.how = RUN_END_ALLOCATOR,
                            .block = busiest.block,
                            .function = busiest.function,
                            .depth = SOME_DEPTH};
}

// Ends the debugged thread's timeline. Other threads may still have events, and go on, except after
// a fault, which may leave one of their locks held for good.
__attribute__((noreturn)) static void stop(struct run_end end)
{
    is_running_on = false;
    before_event = NULL;
    uint64_t block = current_status().tick;
    end.block = end.block ?: block;
    if (end.block == noted_block)
        end.function = noted()->functions[0];
    if (filled_heap() && noted()->cause != ENDING_NO_MEMORY)
        end = blame_allocator(end);
    if (!*last_block && image->purpose == TO_FIND_FAILURES)
        respond(RESPONSE_RUN_END, &end, sizeof end);
    if (!*last_block)
        *last_block = block;
    if (noted()->cause == ENDING_FULL_WORKER_HEAP)
        respond_with((struct message){.type = RESPONSE_THREAD_END, .event = current_event()}, NULL,
                     0);
    if (noted()->cause <= ENDING_STOPPED && end.how != RUN_END_FAULT) {
        watch_for_endless_code();
        fiber_await_turn();
    }
    respond_and_exit(RESPONSE_ENDED);
}

static void count_frames(void *depth)
{
    *(uint32_t *)depth = stack_depth();
}

// Returns the stack's depth for a thread that is in native code, where walking the stack may fault.
static uint32_t present_depth(void)
{
    uint32_t depth = 0;
    outside_enter();
    if (debugged && image->purpose == TO_FIND_FAILURES)
        signals_guard(count_frames, &depth);
    outside_leave();
    return depth;
}

// The noted stack must have been seen in the later half of the run, since a function is also on top
// for a moment before it calls another that takes long.
static bool is_still_as_noted(void)
{
    return noted_block && noted_block - first_block >= current_block() - noted_block;
}

static void stop_computing(void)
{
    if (!is_running_on)
        return;
    noted_block = is_still_as_noted() ? noted_block : 0;
    stop((struct run_end){.how = RUN_END_BUSY,
                          .is_as_noted = noted_block != 0,
                          .block = noted_block,
                          .depth = SOME_DEPTH});
}

static bool has_noted_stack(uintptr_t frame)
{
    struct function_id found[FUNCTIONS_SAMPLED];
    if (!noted()->function_count || noted()->state != THREAD_COMPUTING)
        return false;
    size_t count = OUTSIDE(stack_sample(frame, FRAMES_SAMPLED, found, COUNT_OF(found)));
    if (!count || !same_function(found[0], noted()->functions[0]))
        return false;
    for (size_t wanted = 1; wanted < noted()->function_count; wanted++) {
        size_t at = 0;
        while (at < count && !same_function(found[at], noted()->functions[wanted]))
            at++;
        if (at == count)
            return false;
    }
    return true;
}

static void look_at_stack(uintptr_t frame)
{
    if (!*last_block && has_noted_stack(frame))
        noted_block = current_block();
}

// The thread has come to a call that is not on the tape.
static void stop_at_call(enum event_kind kind)
{
    is_running_on = false;
    look_at_stack((uintptr_t)__builtin_frame_address(0));
    if (noted_block && noted_block != current_block())
        stop((struct run_end){
            .how = RUN_END_CALL, .is_as_noted = true, .block = noted_block, .depth = SOME_DEPTH});
    stop((struct run_end){.how = RUN_END_CALL,
                          .is_as_noted = noted_block || noted()->state == THREAD_IN_CALL,
                          .next_event = kind,
                          .depth = present_depth()});
}

// The end may not come before a point that is stored in the recording.
static uint64_t earliest_end(void)
{
    if (*last_block)
        return *last_block;
    return first_block + (node_image_of(image)->stored_point.event == current_event()
                              ? node_image_of(image)->stored_point.blocks
                              : 0);
}

static bool has_gone_far_enough(void)
{
    if (current_block() < earliest_end())
        return false;
    bool awaits_place = noted()->cause != ENDING_UNKNOWN && !is_still_as_noted() &&
                        (noted()->function_count || noted()->cause == ENDING_FAULT ||
                         noted()->state == THREAD_IN_CALL);
    if (awaits_place) {
        uint64_t most_ms = MIN(noted()->stretch_ms, LONGEST_SEARCH_MS) * SLOWER_BY;
        return (uint64_t)ticks * TICK_MS > MIN(SHORTEST_SEARCH_MS + most_ms, LONGEST_SEARCH_MS);
    }
    return current_block() - first_block >= ENOUGH_BLOCKS || ticks >= ENOUGH_TICKS ||
           heap_growth >= ENOUGH_HEAP;
}

static void measure_heap(void)
{
    size_t statistics[HEAP_STATISTICS_WORDS] = {0};
    void (*get_statistics)(struct isolate *, size_t *) =
        (void (*)(struct isolate *, size_t *))node_spans[SYMBOL_heap_statistics].start;
    outside_enter();
    get_statistics(debugged, statistics);
    outside_leave();
    size_t used = statistics[USED_HEAP_WORD];
    least_heap = least_heap ? MIN(least_heap, used) : used;
    heap_growth = used - least_heap;
}

static alarm_handler on_block;

static void set_alarm(void)
{
    uint64_t stride =
        MIN((current_block() - first_block) / BLOCKS_SO_FAR_PER_STRIDE, LONGEST_STRIDE);
    alarm_set(ALARM_TERMINATION, MAX(*last_block, current_block() + stride * !*last_block) + 1,
              on_block);
}

static v8_object on_block(bool interpreted)
{
    (void)interpreted;
    look_at_stack((uintptr_t)__builtin_frame_address(0));
    if (*last_block ? current_block() > *last_block : has_gone_far_enough())
        stop_computing();
    if (filled_heap() && !*last_block)
        interrupt(debugged, measure_heap);
    set_alarm();
    return 0;
}

static void on_tick(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    if (!is_running_on || self.id != image->thread || !self.in_program)
        return;
    ticks++;
    if (!on_tape())
        return;
    look_at_stack((uintptr_t)((ucontext_t *)context)->uc_mcontext.gregs[REG_RBP]);
    if (*last_block ? current_block() < *last_block : !has_gone_far_enough())
        return;
    int patience = !*last_block                         ? 1
                   : image->purpose == TO_FIND_FAILURES ? TICKS_FOR_SEARCH
                                                        : TICKS_FOR_DEBUGGER;
    if (++ticks_overdue == patience + 1 && debugged)
        interrupt(debugged, stop_computing);
    else if (ticks_overdue > patience + TICKS_FOR_NATIVE_CODE)
        stop_computing();
}

void note_fork(void)
{
    ticks_overdue = 0;
    if (is_running_on)
        start_ticking(ITIMER_VIRTUAL, on_tick, TICK_MS * 1000L);
}

// An addon that has damaged memory need not fail in the same way again, since a replay's memory is
// laid out differently. So whatever goes wrong in the call that faulted is taken for that fault.
static void end_if_in_fatal_call(void)
{
    if (!fatal_thread || fatal_thread->computing || fatal_work->call != image->fatal.addon_call)
        return;
    if (image->thread == image->fatal.thread)
        stop((struct run_end){.how = RUN_END_FAULT, .is_as_noted = true, .depth = addon_depth});
    respond_and_exit(RESPONSE_ENDED);
}

// A thread that has made its last event may come to the fault that ended the process.
static void on_crash(void)
{
    if (!self.in_program || !tape_is_over()) {
        end_if_in_fatal_call();
        return;
    }
    if (is_running_on && self.id == image->thread)
        stop((struct run_end){.how = RUN_END_FAULT,
                              .is_as_noted = noted()->cause == ENDING_FAULT,
                              .depth = self.computing ? SOME_DEPTH : 0});
    uint64_t none = 0;
    kernel_call(SYS_rt_sigprocmask, SIG_SETMASK, &none, NULL, sizeof none);
    if (self.id != image->thread || !debugged)
        fiber_await_turn();
}

// Node's handler deals with the faults of WebAssembly, whose code is in no file.
static void before_signal(const struct arrival *arrival)
{
    const void *instruction = (const void *)arrival->context->uc_mcontext.gregs[REG_RIP];
    if (signal_is_crash(arrival->number) && (arrival->is_fatal || modules_contain(instruction)))
        on_crash();
}

void endings_prepare(void)
{
    static const struct signal_watcher watcher = {.before = before_signal};
    last_block = share_with_copies(sizeof *last_block);
    signals_watch(&watcher);
    before_crash = on_crash;
    before_divergence = end_if_in_fatal_call;
}

// The call itself is left out, since it need not fault or hang in the same way again.
static void stop_in_addon(void)
{
    bool is_busy = noted()->cause == ENDING_STOPPED && noted()->state == THREAD_COMPUTING;
    stop((struct run_end){
        .how = is_busy ? RUN_END_BUSY : RUN_END_CALL, .is_as_noted = true, .depth = addon_depth});
}

static void on_addon_call(void)
{
    if (addon_work.call != noted()->addon_call)
        return;
    addon_depth = present_depth();
    if (is_running_on)
        stop_in_addon();
}

void endings_start(void)
{
    if (image->fatal.addon_call && self.id == image->fatal.thread) {
        fatal_thread = &self;
        fatal_work = &addon_work;
    }
    if (!image->runs_on || self.id != image->thread)
        return;
    if (noted()->addon_call)
        addon_work.on_call = on_addon_call;
    if (filled_heap() && image->purpose == TO_FIND_FAILURES)
        allocators_watch();
}

void endings_run_on(void)
{
    first_block = current_block();
    if (addon_work.on_call && addon_work.calls >= noted()->addon_call)
        stop_in_addon();
    if (noted()->state == THREAD_AT_EVENT)
        stop((struct run_end){.how = RUN_END_CALL, .is_as_noted = true, .depth = present_depth()});
    is_running_on = true;
    before_event = stop_at_call;

    // Each function that had a frame of its own in the recording needs one here.
    if (noted()->function_count && debugged) {
        outside_enter();
        v8_set_flags(FLAGS_NO_INLINING);
        outside_leave();
        interrupt(debugged, optimizers_drop_code);
    }
    set_alarm();
    start_ticking(ITIMER_VIRTUAL, on_tick, TICK_MS * 1000L);
}

bool endings_await_full_heap(void)
{
    if (noted()->cause != ENDING_FULL_WORKER_HEAP || !image->runs_on || self.id != image->thread ||
        !debugged || !tape_next_is(EVENT_OUT_OF_MEMORY))
        return false;
    if (!is_running_on)
        endings_run_on();
    return true;
}
