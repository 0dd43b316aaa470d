// Where a stack overflows depends on the size of its frames, and so on the compilers. So each
// overflow is an event, which says where it was. A replay has far larger stacks, and throws there.
#pragma once

#include "recorder/jvm/agent/internals.h"

enum overflow_kind {
    // A method could not begin. With the first kind, the error's trace ends in the caller. With the
    // second, the interpreter had already made the method's frame, and the trace has it.
    OVERFLOW_AT_CALL,
    OVERFLOW_AT_ENTRY,

    // A lock's method was allowed into HotSpot's reserved stack area, and the error comes as it
    // returns. The first kind of trace lacks the method's frame, and the second has it.
    OVERFLOW_AFTER_CALL,
    OVERFLOW_AT_RETURN,
};

static inline bool overflow_has_frame(enum overflow_kind kind)
{
    return kind == OVERFLOW_AT_ENTRY || kind == OVERFLOW_AT_RETURN;
}

static inline bool overflow_is_delayed(enum overflow_kind kind)
{
    return kind == OVERFLOW_AFTER_CALL || kind == OVERFLOW_AT_RETURN;
}

struct overflow {
    enum overflow_kind kind;
    int64_t depth;      // in frames, without the method's own
    uint64_t method;    // its hash, or 0 if that is not known
    uint64_t callers;   // a hash of those frames
    int64_t ticks_left; // which tells one turn of a loop from another
};

// Describes the calling thread's stack, which is in native code. `has_frame` says whether the
// method's frame is on top.
struct overflow overflow_here(JNIEnv *jni, struct stack_summary stack, bool has_frame);

void overflow_put_on_tape(struct overflow overflow);

// From the first overflow on, compiled code loads no class in a way that could overflow again.
void overflows_limit_loading(void);

// Each agent defines this. It is called before the JVM starts.
void overflows_follow(void);
