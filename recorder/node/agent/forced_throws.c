#include "recorder/node/agent/forced_throws.h"

#include "recorder/node/agent/live_debuggers.h"
#include "recorder/node/agent/optimizers.h"
#include "recorder/node/agent/stack_limit.h"
#include "recorder/node/agent/tasks.h"
#include "recorder/node/agent/termination.h"

#include <inttypes.h>

enum forced_kind { FORCED_OVERFLOW, FORCED_TERMINATION, FORCED_INTERRUPT };

// A replay interprets this many blocks before a forced throw. That is three times the longest delay
// of an interrupt that has been seen, and takes a few milliseconds.
enum { INTERPRETED_BLOCKS = 400000 };

static THREAD_LOCAL uint64_t next_block; // of a replay's next forced throw; or 0

static void await_next(void);

static v8_object force(enum forced_kind kind)
{
    tape_begin(EVENT_FORCED_THROW);
    tape_expect_integer("the block", (int64_t)current_block());
    kind = tape_size(kind, FORCED_INTERRUPT);
    tape_end();
    if (replaying)
        await_next();
    struct isolate *isolate = v8_current_isolate();
    if (kind == FORCED_INTERRUPT) {
        live_debuggers_serve_interrupts();
        return 0;
    }
    return kind == FORCED_OVERFLOW ? stack_limit_throw_overflow(isolate)
                                   : termination_throw(isolate);
}

static v8_object replay_next(bool interpreted)
{
    if (!interpreted)
        tape_abandon("block %" PRIu64 " came in code that cannot be stopped there", next_block);
    return force(FORCED_OVERFLOW);
}

static bool next_is_near(void)
{
    return next_block && next_block - current_block() <= INTERPRETED_BLOCKS;
}

static void interpret_if_near(void)
{
    if (next_is_near())
        optimizers_forbid(HOLD_FOR_FORCED_THROW);
    else
        optimizers_allow(HOLD_FOR_FORCED_THROW);
}

static v8_object approach_next(bool interpreted)
{
    (void)interpreted;
    alarm_set(ALARM_FORCED_THROW, next_block, replay_next);
    interrupt(v8_current_isolate(), interpret_if_near);
    return 0;
}

static void await_next(void)
{
    next_block = (uint64_t)tape_look_ahead(EVENT_FORCED_THROW);
    interpret_if_near();
    if (next_is_near())
        alarm_set(ALARM_FORCED_THROW, next_block, replay_next);
    else if (next_block)
        alarm_set(ALARM_FORCED_THROW, next_block - INTERPRETED_BLOCKS, approach_next);
}

void forced_throws_start(void)
{
    if (replaying)
        await_next();
    else
        counter.stack_floor = stack_limit_early();
}

v8_object forced_throws_on_deep_stack(bool interpreted)
{
    if (!on_tape())
        return 0;
    if (interpreted)
        return force(FORCED_OVERFLOW);
    interrupt(v8_current_isolate(), optimizers_drop_code);
    return 0;
}

static v8_object terminate_here(bool interpreted)
{
    struct isolate *isolate = v8_current_isolate();
    if (interpreted && on_tape())
        return tasks_take_stop_request(isolate, STOP_BY_FORCED_THROW) ? force(FORCED_TERMINATION)
                                                                      : 0;
    forced_throws_request_termination(isolate);
    return 0;
}

static void terminate_at_next_block(void)
{
    optimizers_drop_code();
    alarm_set(ALARM_FORCED_THROW, current_block() + 1, terminate_here);
}

void forced_throws_request_termination(struct isolate *isolate)
{
    interrupt(isolate, terminate_at_next_block);
}

static v8_object interrupt_here(bool interpreted)
{
    if (interpreted && on_tape())
        return force(FORCED_INTERRUPT);
    if (tape_abandoned && interpreted)
        live_debuggers_serve_interrupts();
    else
        forced_throws_request_interrupt(v8_current_isolate());
    return 0;
}

static void interrupt_at_next_block(void)
{
    optimizers_drop_code();
    alarm_set(ALARM_INTERRUPT, current_block() + 1, interrupt_here);
}

void forced_throws_request_interrupt(struct isolate *isolate)
{
    interrupt(isolate, interrupt_at_next_block);
}
