// Keeps what V8 and Node's platform do for themselves off the tape. When it happens depends on the
// collector and the compilers, which a replay runs differently.
#include "recorder/node/agent/builtins.h"
#include "recorder/node/agent/counter.h"
#include "recorder/node/agent/endings.h"
#include "recorder/node/versions/bundled.h"
#include "recorder/syscalls/threads.h"

THREAD_LOCAL void (*before_collection)(void), (*after_collection)(void);

// The collector, with the destructors that it runs, and the start and end of a heap.
NODE_HOOK(long, collect_garbage, void *heap, long a, long b, long c, long d, long e)
{
    if (before_collection)
        before_collection();
    long result = OUTSIDE(real_collect_garbage(heap, a, b, c, d, e));
    if (after_collection)
        after_collection();
    return result;
}

RUNS_OUTSIDE(isolate_initialize)
RUNS_OUTSIDE(isolate_deinitialize)

// Clocks for heuristics, and what they ask about the machine.
RUNS_OUTSIDE(ticks_now)
RUNS_OUTSIDE(ticks_are_fine)
RUNS_OUTSIDE(thread_ticks_now)
RUNS_OUTSIDE(time_now)
RUNS_OUTSIDE(process_id)
RUNS_OUTSIDE(thread_id)
RUNS_OUTSIDE(processor_count)

// Seeds for hash tables and addresses.
RUNS_OUTSIDE(create_generator)

// The platform's locks, which engine threads take too.
RUNS_OUTSIDE(platform_post)
RUNS_OUTSIDE(platform_has_idle_tasks)
RUNS_OUTSIDE(platform_shutdown)

// A replay has no timers for the engine's threads, so it leaves a delayed task for its caller to
// destroy. Node 24 may start a task's timer even after it was told to stop, and then waits for it.
NODE_HOOK(void, platform_post_delayed, void *platform, long a, long b, long c, double delay)
{
    if (replaying)
        return;
    outside_enter();
    real_platform_post_delayed(platform, a, b, c, delay);
    outside_leave();
}

// V8's own locks, when they are contended, and what they measure to tune their spinning.
RUNS_OUTSIDE(absl_lock_slowly)
RUNS_OUTSIDE(absl_unlock_slowly)
RUNS_OUTSIDE(absl_condition_wait)
RUNS_OUTSIDE(absl_condition_signal)
RUNS_OUTSIDE(absl_condition_broadcast)
RUNS_OUTSIDE(absl_spin_delay)
RUNS_OUTSIDE(absl_spin_wake)
RUNS_OUTSIDE(absl_yield)
RUNS_OUTSIDE(absl_processor_count)

NODE_HOOK(struct absl_time, absl_now, void)
{
    return OUTSIDE(real_absl_now());
}

THREAD_LOCAL bool engine_reads_clock;

NODE_HOOK(double, platform_clock, void *platform)
{
    engine_reads_clock = true;
    double now = OUTSIDE(real_platform_clock(platform));
    engine_reads_clock = false;
    return now;
}

RUNS_OUTSIDE(start_platform_threads)

NODE_HOOK(bool, v8_initialize, int build_configuration)
{
    builtins_prepare();
    outside_enter();
    if (replaying)
        v8_set_flags(FLAGS_KEEP_VARIABLES);
    if (replaying)
        v8_set_flags(FLAGS_FOR_REPLAY);
    else if (counted)
        v8_set_flags(FLAGS_NO_SPARKPLUG);
    bool initialized = real_v8_initialize(build_configuration);
    v8_set_flags(FLAGS_FOR_BOTH_AGENTS);
    outside_leave();
    return initialized;
}

// A crash report is full of addresses. In a replay it goes to the log.
RUNS_OUTSIDE(print_native_stack)
RUNS_OUTSIDE(fatal_check)

// What follows runs outside, since a replay has a larger heap and would never make those events.
NODE_HOOK(void, die_out_of_memory, struct isolate *isolate, const char *where, const bool *is_heap)
{
    ending_note(*is_heap ? ENDING_FULL_HEAP : ENDING_NO_MEMORY);
    outside_enter();
    real_die_out_of_memory(isolate, where, is_heap);
}

// Every entry into JavaScript comes through here, and starts computing. The call of a wrapped
// builtin's original does not, since it may need the baton.
NODE_HOOK(v8_handle, invoke, struct isolate *isolate, void *parameters)
{
    bool began = !calling_original && computing_begin();
    v8_handle result = real_invoke(isolate, parameters);
    computing_end(began);
    return result;
}
