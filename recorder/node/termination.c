#include "recorder/node/termination.h"

#include "recorder/boundary/clocks.h"
#include "recorder/boundary/threads.h"
#include "recorder/node/tasks.h"

#include <string.h>

// A thread that makes no event for this long is taken to be in a loop that never will.
enum { PARKING_PATIENCE_NS = 50000000 };

static const char in_javascript[] = "JavaScript";
static const struct timespec parking_pause = {.tv_nsec = 50000};

NODE_HOOK(void, request_termination, struct isolate *isolate)
{
    exchange_told_to_stop(isolate, true);
    if (!replaying || !on_tape())
        real_request_termination(isolate);
}

// V8 also terminates an evaluation that is about to have a side effect, at the same place in any
// run.
static void note_termination(const struct isolate *isolate)
{
    if (!on_tape() ||
        !(replaying ? tape_next_is(EVENT_TERMINATED) : exchange_told_to_stop(isolate, false)))
        return;
    tape_begin(EVENT_TERMINATED);
    tape_text(self.computing ? in_javascript : "");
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

// Native code on the way into JavaScript must not be stopped in its place.
void terminate_if_due(void)
{
    const char *where = tape_next_text(EVENT_TERMINATED);
    struct isolate *isolate = where ? v8_current_isolate() : NULL;
    if (isolate && (self.computing || strcmp(where, in_javascript) != 0))
        real_request_termination(isolate);
}

v8_object throw_termination_now(struct isolate *isolate)
{
    return real_throw_termination(isolate);
}

// Node sets a flag that the Worker reads without a lock. A replay sets it while the Worker is at an
// event, so a recording waits for that too.
NODE_HOOK(void, stop_environment, void *environment, int flags)
{
    if (self.in_program && self.outside && !replaying)
        tape_abandon("a Worker ran out of memory, at a moment that a replay cannot find");
    bool was_computing = exclusive_begin(EVENT_STOP);
    int64_t deadline = steady_nanoseconds() + PARKING_PATIENCE_NS;
    while (!replaying && on_tape() && !other_isolates_are_parked() &&
           steady_nanoseconds() < deadline)
        kernel_call(SYS_nanosleep, &parking_pause);
    real_stop_environment(environment, flags);
    exclusive_end(was_computing);
}

NODE_HOOK(void, script_timed_out, void *timer)
{
    if (on_tape())
        tape_warn("a vm timeout stopped a script, and a replay stops it at its last call instead");
    real_script_timed_out(timer);
}
