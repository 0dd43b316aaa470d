#include "recorder/node/agent/cuts.h"

#include "recorder/node/agent/live_debuggers.h"
#include "recorder/node/agent/optimizers.h"
#include "recorder/node/agent/stack_limit.h"
#include "recorder/node/agent/tasks.h"
#include "recorder/node/agent/termination.h"

#include <inttypes.h>

enum cut { CUT_OVERFLOW, CUT_TERMINATION, CUT_INTERRUPT };

// A replay interprets this many blocks before a cut. It is three times the longest wait for an
// interrupt that has been seen, and takes a few milliseconds.
enum { INTERPRETED_BEFORE_CUT = 400000 };

static THREAD_LOCAL uint64_t next_cut; // in a replay; 0 if there is none

static void await_next_cut(void);

static v8_object make_cut(enum cut cut)
{
    tape_begin(EVENT_CUT);
    tape_expect_integer("the block", (int64_t)current_block());
    cut = tape_size(cut, CUT_INTERRUPT);
    tape_end();
    if (replaying)
        await_next_cut();
    struct isolate *isolate = v8_current_isolate();
    if (cut == CUT_INTERRUPT) {
        serve_interrupts();
        return 0;
    }
    return cut == CUT_OVERFLOW ? throw_overflow_now(isolate) : throw_termination_now(isolate);
}

static v8_object repeat_cut(bool interpreted)
{
    if (!interpreted)
        tape_abandon("block %" PRIu64 " came in code that cannot be stopped there", next_cut);
    return make_cut(CUT_OVERFLOW);
}

static bool cut_is_near(void)
{
    return next_cut && next_cut - current_block() <= INTERPRETED_BEFORE_CUT;
}

static void interpret_if_near(void)
{
    if (cut_is_near())
        forbid_optimizers(HOLD_FOR_CUT);
    else
        allow_optimizers(HOLD_FOR_CUT);
}

static v8_object approach_cut(bool interpreted)
{
    (void)interpreted;
    alarm_set(ALARM_CUT, next_cut, repeat_cut);
    interrupt(v8_current_isolate(), interpret_if_near);
    return 0;
}

static void await_next_cut(void)
{
    next_cut = (uint64_t)tape_look_ahead(EVENT_CUT);
    interpret_if_near();
    if (cut_is_near())
        alarm_set(ALARM_CUT, next_cut, repeat_cut);
    else if (next_cut)
        alarm_set(ALARM_CUT, next_cut - INTERPRETED_BEFORE_CUT, approach_cut);
}

void cuts_start(void)
{
    if (replaying)
        await_next_cut();
    else
        counter.stack_floor = early_stack_limit();
}

v8_object on_deep_stack(bool interpreted)
{
    if (!on_tape())
        return 0;
    if (interpreted)
        return make_cut(CUT_OVERFLOW);
    interrupt(v8_current_isolate(), drop_optimized_code);
    return 0;
}

static v8_object terminate_here(bool interpreted)
{
    struct isolate *isolate = v8_current_isolate();
    if (interpreted && on_tape())
        return take_stop_request(isolate, STOP_BY_CUT) ? make_cut(CUT_TERMINATION) : 0;
    request_termination_cut(isolate);
    return 0;
}

static void terminate_at_next_block(void)
{
    drop_optimized_code();
    alarm_set(ALARM_CUT, current_block() + 1, terminate_here);
}

void request_termination_cut(struct isolate *isolate)
{
    interrupt(isolate, terminate_at_next_block);
}

static v8_object interrupt_here(bool interpreted)
{
    if (interpreted && on_tape())
        return make_cut(CUT_INTERRUPT);
    if (tape_abandoned && interpreted)
        serve_interrupts();
    else
        request_interrupt_cut(v8_current_isolate());
    return 0;
}

static void interrupt_at_next_block(void)
{
    drop_optimized_code();
    alarm_set(ALARM_INTERRUPT, current_block() + 1, interrupt_here);
}

void request_interrupt_cut(struct isolate *isolate)
{
    interrupt(isolate, interrupt_at_next_block);
}
