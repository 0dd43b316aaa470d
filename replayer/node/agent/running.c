// Runs the debugged thread up to a block, or for a while.
#include "recorder/syscalls/clocks.h"
#include "replayer/agent/hit_counts.h"
#include "replayer/agent/stopwatch.h"
#include "replayer/node/agent/debugger.h"

// A long run reports its progress after this many blocks, which take some tens of milliseconds.
enum { PROGRESS_STRIDE = 4 << 20 };

// A segment looks at the time after this many blocks, and at each event.
enum { SEGMENT_STRIDE = 8192, NANOSECONDS_PER_MS = 1000000 };

enum goal { GOAL_NEAR, GOAL_STOP };

static const struct counter *debugged_counter; // Other threads read it too, to report the status.
static uint64_t goal_block;
static enum goal goal;
static void (*before_stop)(void);
static struct replica_status last_event;
static int64_t segment_ends_ns; // 0 unless a segment is under way

void clock_start(void)
{
    counter_start();
    debugged_counter = &counter;
}

struct replica_status current_status(void)
{
    struct replica_status status = {
        .tick = debugged_counter ? block_of(debugged_counter) : 0,
        .event = last_event.event,
        .event_tick = last_event.event_tick,
        .console_entries = console_count(),
    };
    struct node_status own = {.lacks_inspector = debugged && !inspector_session()};
    describe_task(&own);
    memcpy(status.own, &own, sizeof own);
    return status;
}

static v8_object on_segment_alarm(bool interpreted)
{
    (void)interpreted;
    if (steady_nanoseconds() < segment_ends_ns) {
        alarm_set(ALARM_DEBUGGER, current_block() + SEGMENT_STRIDE, on_segment_alarm);
        return 0;
    }
    segment_ends_ns = 0;
    interrupt(debugged, park);
    return 0;
}

void run_segment(uint64_t milliseconds)
{
    optimizers_allow(HOLD_FOR_DEBUGGER);
    activity_begin();
    segment_ends_ns = steady_nanoseconds() + (int64_t)milliseconds * NANOSECONDS_PER_MS;
    alarm_set(ALARM_DEBUGGER, current_block() + SEGMENT_STRIDE, on_segment_alarm);
}

uint64_t current_event(void)
{
    return last_event.event;
}

struct event_offset event_offset_of(uint64_t block)
{
    return (struct event_offset){.event = last_event.event,
                                 .blocks = block - last_event.event_tick,
                                 .attempt = lineage_attempt()};
}

void note_event(uint64_t sequence)
{
    stopwatch_note_event();
    sampler_note_event();
    hit_counts_note_event(sequence);
    lineage_note_event(last_event.event);
    last_event = (struct replica_status){.event = sequence, .event_tick = current_block()};
    if (is_in_segment())
        respond_with((struct message){.type = RESPONSE_EVENT,
                                      .progress = {.event = sequence, .tick = current_block()}},
                     NULL, 0);
    if (segment_ends_ns && debugged && steady_nanoseconds() >= segment_ends_ns)
        alarm_set(ALARM_DEBUGGER, current_block() + 1, on_segment_alarm);
}

static alarm_handler on_rough_alarm;

static void run_towards(enum goal new_goal, uint64_t block)
{
    uint64_t now = current_block();
    goal = new_goal;
    goal_block = block > now ? block : now + 1;
    alarm_set(ALARM_DEBUGGER,
              goal_block - now > PROGRESS_STRIDE ? now + PROGRESS_STRIDE : goal_block,
              on_rough_alarm);
}

static v8_object on_rough_alarm(bool interpreted)
{
    (void)interpreted;
    if (current_block() < goal_block) {
        respond_with((struct message){.type = RESPONSE_PROGRESS, .progress.tick = current_block()},
                     NULL, 0);
        responses_flush();
        run_towards(goal, goal_block);
    } else if (goal == GOAL_STOP) {
        if (before_stop)
            before_stop();
        respond_and_exit(RESPONSE_STOPPED);
    } else {
        interrupt(debugged, park);
    }
    return 0;
}

static v8_object on_exact_alarm(bool interpreted)
{
    if (!interpreted)
        diverge("a block came in code that cannot be stopped there");
    park();
    return 0;
}

void run_near(uint64_t block)
{
    optimizers_allow(HOLD_FOR_DEBUGGER);
    run_towards(GOAL_NEAR, block);
}

void run_exact(uint64_t block)
{
    optimizers_forbid(HOLD_FOR_DEBUGGER);
    alarm_set(ALARM_DEBUGGER, block, on_exact_alarm);
}

void run_until(uint64_t block)
{
    run_towards(GOAL_STOP, block);
}

void run_until_then(uint64_t block, void (*function)(void))
{
    before_stop = function;
    run_until(block);
}
