#include "recorder/jvm/agent/overflows.h"

#include "recorder/jvm/agent/ticks.h"

// The hash covers the methods of all frames, and the bytecode index of this many.
enum { PLACES_HASHED = 64 };

static bool has_overflowed;
static void (*real_load_at_trap)(void *pool, int index, struct hotspot_thread *);

struct overflow overflow_here(JNIEnv *jni, struct stack_summary stack, bool has_frame)
{
    jvmtiFrameInfo frames[PLACES_HASHED];
    jint count = 0;
    JVMTI(GetStackTrace, NULL, has_frame, PLACES_HASHED, frames, &count);
    uint64_t callers = has_frame ? stack.callers : stack.all;
    for (int i = 0; i < count; i++)
        callers = hash_with(callers, (uint64_t)frames[i].location);
    return (struct overflow){.depth = stack.depth - has_frame,
                             .method = has_frame ? stack.top : 0,
                             .callers = callers,
                             .ticks_left = ticks_left(jni)};
}

void overflow_put_on_tape(struct overflow overflow)
{
    has_overflowed = true;
    tape_begin(EVENT_JAVA_OVERFLOW);
    tape_integer(overflow.kind);
    tape_integer(overflow.depth);
    tape_integer((int64_t)overflow.method);
    tape_integer((int64_t)overflow.callers);
    tape_integer(overflow.ticks_left);
    tape_end();
}

// Compiled code that comes to a class which is not loaded tries to load it, drops any error, and
// leaves the rest to the interpreter. That tries again, and a replay makes only that attempt.
static void load_at_trap(void *pool, int index, struct hotspot_thread *thread)
{
    if (!has_overflowed)
        real_load_at_trap(pool, index, thread);
}

void overflows_limit_loading(void)
{
    real_load_at_trap = internals_hook(JVM_LOAD_AT_TRAP, load_at_trap);
}
