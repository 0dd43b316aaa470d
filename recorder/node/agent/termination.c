#include "recorder/node/agent/termination.h"

#include "recorder/node/agent/endings.h"
#include "recorder/node/agent/forced_throws.h"
#include "recorder/node/agent/tasks.h"
#include "recorder/syscalls/clocks.h"
#include "recorder/syscalls/threads.h"

// A thread that makes no event for this long is taken to be in a loop that never will.
enum { PARKING_TIMEOUT_NS = 50000000 };

static const struct timespec parking_pause = {.tv_nsec = 50000};

static void (*real_request_termination)(struct isolate *);

// Gives false if the thread reached no block in time, as in a wait or a regular expression. V8 then
// has to stop it.
static bool terminate_by_forced_throw(struct isolate *isolate)
{
    if (!tasks_runs_javascript(isolate))
        return false;
    tasks_put_stop_request(isolate, STOP_BY_FORCED_THROW);
    forced_throws_request_termination(isolate);
    int64_t deadline = steady_nanoseconds() + PARKING_TIMEOUT_NS;
    while (tasks_stop_request(isolate) == STOP_BY_FORCED_THROW && tasks_runs_javascript(isolate) &&
           steady_nanoseconds() < deadline)
        kernel_call(SYS_nanosleep, &parking_pause);
    return !tasks_take_stop_request(isolate, STOP_BY_FORCED_THROW);
}

NODE_HOOK(void, request_termination, struct isolate *isolate)
{
    if (!replaying && !self.in_program)
        tape_abandon("an evaluation by its own inspector timed out, which reprise cannot record");
    bool may_cut = counted && on_tape() && isolate != v8_current_isolate();
    if (may_cut)
        tape_yield();
    if (!(replaying && on_tape()) && !(may_cut && terminate_by_forced_throw(isolate))) {
        tasks_put_stop_request(isolate, STOP_BY_V8);
        real_request_termination(isolate);
    }
    if (may_cut)
        tape_turn(EVENT_REJOIN);
}

// V8 also terminates an evaluation that is about to have a side effect, at the same place in any
// run.
static void note_termination(const struct isolate *isolate)
{
    if (!on_tape() || !(replaying ? tape_next_is(EVENT_TERMINATED)
                                  : tasks_take_stop_request(isolate, STOP_BY_V8)))
        return;
    tape_begin(EVENT_TERMINATED);
    tape_integer(counted ? (int64_t)current_block() : 0);
    tape_integer(self.computing);
    tape_end();
}

NODE_HOOK(v8_object, throw_termination, struct isolate *isolate)
{
    note_termination(isolate);
    return real_throw_termination(isolate);
}

// Recursive native code, such as the serializer, makes its own check and throws by itself.
static THREAD_LOCAL bool checking;

NODE_HOOK(bool, check_native_stack, void *check)
{
    checking = true;
    bool thrown = real_check_native_stack(check);
    checking = false;
    return thrown;
}

NODE_HOOK(bool, take_termination_request, void *guard)
{
    bool requested = real_take_termination_request(guard);
    if (requested && checking)
        note_termination(v8_current_isolate());
    return requested;
}

static v8_object terminate_in_this_block(bool interpreted)
{
    (void)interpreted;
    real_request_termination(v8_current_isolate());
    return 0;
}

// Node ends a Worker from inside the collector, which a replay runs at other times.
static THREAD_LOCAL void *own_worker;

static void note_full_heap(void)
{
    tape_begin(EVENT_OUT_OF_MEMORY);
    if (tape_has_rules(2))
        tape_integer(self.computing);
    tape_end();
}

NODE_HOOK(size_t, worker_out_of_memory, void *worker, size_t limit, size_t first_limit)
{
    if (replaying || !self.in_program || tape_abandoned)
        return real_worker_out_of_memory(worker, limit, first_limit);
    ending_note(ENDING_FULL_WORKER_HEAP);
    int depth = inside_enter();
    note_full_heap();
    limit = real_worker_out_of_memory(worker, limit, first_limit);
    inside_leave(depth);
    return limit;
}

NODE_HOOK(void, watch_heap_limit, struct isolate *isolate, void *callback, void *worker)
{
    if ((uintptr_t)callback == node_spans[SYMBOL_worker_out_of_memory].start)
        own_worker = worker;
    real_watch_heap_limit(isolate, callback, worker);
}

// A stop that was recorded in JavaScript waits for JavaScript, since the native code on the way
// there may hold a lock.
void termination_if_due(void)
{
    if (own_worker && tape_next_is(EVENT_OUT_OF_MEMORY) &&
        (self.computing || !tape_next_integer(0))) {
        note_full_heap();
        real_worker_out_of_memory(own_worker, 0, 0);
    }
    struct isolate *isolate = tape_next_is(EVENT_TERMINATED) ? v8_current_isolate() : NULL;
    if (!isolate)
        return;
    uint64_t block = (uint64_t)tape_next_integer(0);
    if (block > current_block())
        alarm_set(ALARM_TERMINATION, block, terminate_in_this_block);
    else if (self.computing || !tape_next_integer(1))
        real_request_termination(isolate);
}

v8_object termination_throw(struct isolate *isolate)
{
    return real_throw_termination(isolate);
}

void termination_request_off_tape(struct isolate *isolate)
{
    real_request_termination(isolate);
}

// Node sets a flag that the Worker reads without a lock. A replay sets it while the Worker is at an
// event, so a recording waits for that too.
NODE_HOOK(void, stop_environment, void *environment, int flags)
{
    bool was_computing = exclusive_begin(EVENT_STOP);
    int64_t deadline = steady_nanoseconds() + PARKING_TIMEOUT_NS;
    while (!replaying && on_tape() && !tasks_other_isolates_are_parked() &&
           steady_nanoseconds() < deadline)
        kernel_call(SYS_nanosleep, &parking_pause);
    real_stop_environment(environment, flags);
    exclusive_end(was_computing);
}

NODE_HOOK(void, script_timed_out, void *timer)
{
    if (on_tape() && !counted)
        tape_warn("a vm timeout stopped a script; record with --counted to keep how far it came");
    real_script_timed_out(timer);
}
