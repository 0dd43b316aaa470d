// Ends code that computes without ever reaching an event. It would hold up the whole replay, since
// fibers are not preempted.
#include "recorder/node/agent/preemption.h"
#include "replayer/agent/fibers.h"
#include "replayer/agent/streams.h"
#include "replayer/agent/ticks.h"
#include "replayer/node/agent/debugger.h"
#include "replayer/node/agent/endings.h"

#include <inttypes.h>

// A replay counts blocks, collects garbage on the same thread, and may be on a slower machine. A
// thread that takes this much more processor time than it did in the recording has diverged.
enum { SLOWEST_FACTOR = 40, SLOWEST_EXTRA_MS = 4000, TICK_MS = 500 };

// How far the debugged thread goes on after its last event. It must be the same in every fork.
enum { BLOCKS_AFTER_LAST_EVENT = 100000 };

static void give_up(void)
{
    const struct event *next = &stream_of(self.id)->next;
    if (!self.in_program)
        diverge("one of V8's own threads computes on and on");
    if (next->sequence == NO_EVENT) // The end of the process cut this pool job short.
        fiber_await_turn();
    diverge("thread %d computes on and on, and does not come to event %" PRIu64 " (%s)", self.id,
            next->sequence, event_kind_name(next->kind));
}

// V8 is first asked to interrupt, so that the stack can be shown. Native code never obeys, so the
// next tick gives up anyway.
static void on_tick(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    static uint64_t seen, waited_ms;
    static int late_ticks;
    if (seen != streams_taken())
        waited_ms = late_ticks = 0;
    seen = streams_taken();
    waited_ms += TICK_MS;
    if (waited_ms / SLOWEST_FACTOR <
        stream_of(self.id)->stretch_ms + SLOWEST_EXTRA_MS / SLOWEST_FACTOR)
        return;
    if (late_ticks++ || !self.in_program || !v8_current_isolate())
        give_up();
    interrupt(v8_current_isolate(), give_up);
}

// Forks do not inherit the timer, so searches may take their time.
void watch_for_endless_code(void)
{
    start_ticking(ITIMER_VIRTUAL, on_tick, TICK_MS * 1000L);
}

static v8_object stop_at_this_block(bool interpreted)
{
    (void)interpreted;
    fiber_await_turn();
    return 0;
}

static bool has_events(int thread)
{
    return stream_of(thread)->next.sequence != NO_EVENT;
}

// The process was killed while this thread computed. It may still have to let go of a lock. If
// another thread had a slice later, this one came to a call first, and the other saw all its
// writes.
void note_last_event(void)
{
    if (preemption_has_later_threads(has_events) && !(self.id == image->thread && image->runs_on))
        return;
    if (self.id == image->thread && counter.started && image->runs_on)
        endings_run_on();
    else if (self.id == image->thread && counter.started)
        alarm_set(ALARM_TERMINATION, current_block() + BLOCKS_AFTER_LAST_EVENT, stop_at_this_block);
    else if (v8_current_isolate())
        interrupt(v8_current_isolate(), fiber_await_turn);
}
