#include "recorder/node/stack_limit.h"

#include "recorder/boundary/threads.h"
#include "recorder/node/counter.h"

// V8 wants 40 KB to compile a function, and an interrupt may be served some frames late.
enum { EARLY_BY = 96 << 10, LEAST_SHARE_LEFT = 4 };

NODE_FUNCTION(void, set_stack_limit, struct isolate *, uintptr_t);

static THREAD_LOCAL uintptr_t usual_limit, stack_size;
static THREAD_LOCAL bool generous;

void stack_limit_start(void)
{
    usual_limit = *isolate_word(v8_current_isolate(), ISOLATE_STACK_LIMIT);
    stack_size = (uintptr_t)__builtin_frame_address(0) - usual_limit;
}

uintptr_t early_stack_limit(void)
{
    uintptr_t share = stack_size / LEAST_SHARE_LEFT;
    return usual_limit + (share < EARLY_BY ? share : EARLY_BY);
}

void stack_limit_follow_tape(void)
{
    bool wanted = self.last_event != EVENT_OVERFLOW && !tape_next_is(EVENT_OVERFLOW);
    struct isolate *isolate = wanted != generous && usual_limit ? v8_current_isolate() : NULL;
    if (!isolate)
        return;
    generous = wanted;
    outside_enter();
    set_stack_limit(isolate, usual_limit - (generous ? (REPLAY_STACK_FACTOR - 1) * stack_size : 0));
    outside_leave();
}

// How many overflows follow each other depends on the frames too, so they share one event.
NODE_HOOK(v8_object, overflow_stack, struct isolate *isolate)
{
    static bool warned;
    if (on_tape() && self.last_event != EVENT_OVERFLOW) {
        tape_turn(EVENT_OVERFLOW);
        if (!warned)
            tape_warn(counted ? "its stack overflowed inside V8, at a depth that may differ"
                              : "its stack overflowed; record with --counted to keep the depth");
        warned = true;
    }
    return real_overflow_stack(isolate);
}

v8_object throw_overflow_now(struct isolate *isolate)
{
    return real_overflow_stack(isolate);
}
