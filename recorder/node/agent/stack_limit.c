#include "recorder/node/agent/stack_limit.h"

#include "recorder/node/agent/counter.h"

#include <sys/resource.h>

// V8 wants 40 KB to compile a function, and an interrupt may be served some frames late.
enum { EARLY_BY = 96 << 10, LEAST_SHARE_LEFT = 4 };

// While a recording's stack is within this of its usual limit, V8's own code may go as far beyond.
enum { RESERVE = 64 << 10 };

// What Node's native code, and the environment, need beside the stack that V8 knows of.
enum { NATIVE_NEEDS = 512 << 10 };

// A frame in the interpreter may be many times the size of an optimised one.
enum { REPLAY_EXTRA = 128 << 20 };

NODE_FUNCTION(void, set_stack_limit, struct isolate *, uintptr_t);
NODE_FUNCTION(uintptr_t *, real_limit_address, struct isolate *);

static uintptr_t *(*real_check_limit_address)(struct isolate *);

static THREAD_LOCAL struct {
    struct isolate *isolate; // NULL until JavaScript begins
    uintptr_t *check_word;   // V8's check limit
    uintptr_t base, usual;
    uintptr_t real, check;               // as we last set them
    uintptr_t wanted_real, wanted_check; // by a replay's tape
    size_t reserve;                      // 0 if there is no room for one
} limits;

size_t stack_limit_extra(void)
{
    return replaying ? REPLAY_EXTRA : RESERVE;
}

uintptr_t stack_limit_usual(void)
{
    return limits.usual;
}

uintptr_t stack_limit_base(void)
{
    return limits.base;
}

uintptr_t stack_limit_early(void)
{
    uintptr_t share = (limits.base - limits.usual) / LEAST_SHARE_LEFT;
    return limits.usual + (share < EARLY_BY ? share : EARLY_BY);
}

// Any other value is an interrupt, which another thread may ask for at any time.
static void replace_check_limit(uintptr_t from, uintptr_t to)
{
    if (__atomic_load_n(limits.check_word, __ATOMIC_RELAXED) == from && from != to)
        __atomic_compare_exchange_n(limits.check_word, &from, to, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED);
}

// The limits are left alone while WebAssembly runs on a stack of its own, or if an addon has set
// them. V8 returns from such a stack to a limit that the agent had set earlier.
static void set_limits(uintptr_t real, uintptr_t check)
{
    uintptr_t present = *isolate_word(limits.isolate, ISOLATE_STACK_LIMIT);
    if (present > limits.usual || limits.usual - present > stack_limit_extra())
        return;
    limits.real = present;
    if (check != limits.check || real != limits.real)
        replace_check_limit(limits.check, limits.real);
    if (real != limits.real) {
        outside_enter();
        set_stack_limit(limits.isolate, real);
        outside_leave();
    }
    limits.real = real;
    limits.check = check;
    replace_check_limit(real, check);
}

void stack_limit_renew(void)
{
    if (!limits.isolate)
        return;
    if (replaying)
        set_limits(limits.wanted_real, limits.wanted_check);
    else if ((uintptr_t)__builtin_frame_address(0) < limits.usual + limits.reserve)
        set_limits(limits.usual - limits.reserve, limits.usual);
    else
        set_limits(limits.usual, limits.usual + limits.reserve);
}

bool stack_limit_needs_v8(uintptr_t stack_pointer)
{
    return *limits.check_word != limits.check || stack_pointer < limits.real + RESERVE;
}

static bool has_room_for_reserve(void)
{
    struct rlimit most = {0};
    return self.id || (kernel_call(SYS_getrlimit, RLIMIT_STACK, &most) == 0 &&
                       limits.base - limits.usual + RESERVE + NATIVE_NEEDS <= most.rlim_cur);
}

void stack_limit_start(void)
{
    limits.isolate = v8_current_isolate();
    limits.check_word = real_check_limit_address(limits.isolate);
    limits.base = (uintptr_t)__builtin_frame_address(0);
    limits.usual = limits.real = limits.check = *isolate_word(limits.isolate, ISOLATE_STACK_LIMIT);
    limits.wanted_real = limits.wanted_check = limits.usual;
    if (!replaying && !counted && has_room_for_reserve())
        limits.reserve = RESERVE;
    stack_limit_renew();
}

// Under rules 1, and in a counted recording, overflows that follow each other share one event,
// since their number depends on the frames too.
static bool overflows_share_events(void)
{
    return counted || !tape_has_rules(2);
}

void stack_limit_follow_tape(uintptr_t check_limit)
{
    if (!limits.isolate || v8_current_isolate() != limits.isolate)
        return;
    uintptr_t real = limits.usual - REPLAY_EXTRA;
    if (tape_next_is(EVENT_OVERFLOW))
        real = limits.usual - (tape_next_integer(0) ? RESERVE : 0);
    else if (self.last_event == EVENT_OVERFLOW && overflows_share_events())
        real = limits.usual;
    limits.wanted_real = real;
    limits.wanted_check = check_limit ?: real;
    stack_limit_renew();
}

// The overflows that come here are inside V8, or on a tape that is under the first rules.
NODE_HOOK(v8_object, overflow_stack, struct isolate *isolate)
{
    static bool warned;
    if (on_tape() && !(self.last_event == EVENT_OVERFLOW && overflows_share_events())) {
        tape_begin(EVENT_OVERFLOW);
        if (tape_has_rules(2))
            tape_integer(limits.real < limits.usual);
        tape_end();
        if (!warned)
            tape_warn("its stack overflowed inside V8, at a depth that may differ");
        warned = true;
    }
    return real_overflow_stack(isolate);
}

v8_object stack_limit_throw_overflow(struct isolate *isolate)
{
    return real_overflow_stack(isolate);
}

// A Worker's thread goes on for a while after its isolate has gone.
static bool is_own_guard(const void *guard)
{
    return limits.isolate && guard == isolate_word(limits.isolate, ISOLATE_STACK_GUARD);
}

#define RESETS_CHECK_LIMIT(name)                                                                   \
    NODE_HOOK(v8_object, name, void *guard, long argument)                                         \
    {                                                                                              \
        v8_object result = real_##name(guard, argument);                                           \
        if (is_own_guard(guard))                                                                   \
            stack_limit_renew();                                                                   \
        return result;                                                                             \
    }

RESETS_CHECK_LIMIT(handle_interrupts)
RESETS_CHECK_LIMIT(clear_interrupt)
RESETS_CHECK_LIMIT(push_interrupts_scope)
RESETS_CHECK_LIMIT(pop_interrupts_scope)

// V8 takes the check limit along to another stack only if it equals the real one.
NODE_HOOK(void, switch_stack_limit, void *guard, uintptr_t limit)
{
    if (is_own_guard(guard))
        replace_check_limit(limits.check, limits.real);
    real_switch_stack_limit(guard, limit);
    if (is_own_guard(guard) && limit == limits.real)
        replace_check_limit(limits.real, limits.check);
}

// A regular expression throws by itself if it begins just short of the check limit. So its first
// check, which is compiled last, is given the real limit.
static THREAD_LOCAL bool finishing_regexp;

NODE_HOOK(v8_handle, finish_regexp, void *assembler, v8_handle source, int flags)
{
    finishing_regexp = true;
    v8_handle code = real_finish_regexp(assembler, source, flags);
    finishing_regexp = false;
    return code;
}

NODE_HOOK(uintptr_t *, check_limit_address, struct isolate *isolate)
{
    return finishing_regexp ? real_limit_address(isolate) : real_check_limit_address(isolate);
}
