// Notes each stack overflow of a JVM, just before HotSpot makes the error.
#include "recorder/jvm/agent/overflows.h"
#include "recorder/jvm/agent/ticks.h"
#include "recorder/syscalls/signals.h"

typedef void thrower(struct hotspot_thread *thread);

static thrower *real_throw[OVERFLOW_AT_RETURN + 1];
static bool (*real_has_room)(struct hotspot_thread *, struct hotspot_method **, void *);

static THREAD_LOCAL uintptr_t faulted_at; // since the last overflow

static void note_fault(uintptr_t instruction)
{
    faulted_at = instruction;
}

static void warn_of_fault(uintptr_t instruction)
{
    (void)instruction;
    tape_warn_soon(WARN_OF_STACK);
}

struct new_overflow {
    enum overflow_kind kind;
    const struct hotspot_method *method;
    struct stack_summary stack;
};

static void make_event(JNIEnv *jni, void *context)
{
    const struct new_overflow *seen = context;
    struct overflow overflow = overflow_here(jni, seen->stack, overflow_has_frame(seen->kind));
    overflow.kind = seen->kind;
    if (seen->method)
        overflow.method = internals_method_hash(seen->method);
    overflow_put_on_tape(overflow);
}

// `method` is given for one that has no frame, if it is known.
static void note_overflow(struct hotspot_thread *thread, enum overflow_kind kind,
                          const struct hotspot_method *method)
{
    faulted_at = 0;
    if (!is_java_thread_on_tape() || !ticks_are_defined())
        return;
    struct new_overflow seen = {
        .kind = kind, .method = method, .stack = internals_summarize_stack(thread)};
    internals_call_native(thread, make_event, &seen);
}

static void throw_at_call(struct hotspot_thread *thread)
{
    note_overflow(thread, OVERFLOW_AT_CALL, faulted_at ? internals_method_at(faulted_at) : NULL);
    real_throw[OVERFLOW_AT_CALL](thread);
}

static void throw_at_entry(struct hotspot_thread *thread)
{
    note_overflow(thread, OVERFLOW_AT_ENTRY, NULL);
    real_throw[OVERFLOW_AT_ENTRY](thread);
}

static void throw_after_call(struct hotspot_thread *thread)
{
    note_overflow(thread, OVERFLOW_AFTER_CALL, NULL);
    real_throw[OVERFLOW_AFTER_CALL](thread);
}

static void throw_at_return(struct hotspot_thread *thread)
{
    note_overflow(thread, OVERFLOW_AT_RETURN, NULL);
    real_throw[OVERFLOW_AT_RETURN](thread);
}

// HotSpot asks this before it calls Java code itself, as it does to load or initialise a class.
static bool has_room(struct hotspot_thread *thread, struct hotspot_method **method, void *stack)
{
    if (real_has_room(thread, method, stack))
        return true;
    note_overflow(thread, OVERFLOW_AT_CALL, *method);
    return false;
}

void overflows_follow(void)
{
    if (!internals_are_known()) {
        on_stack_fault = warn_of_fault;
        return;
    }
    on_stack_fault = note_fault;
    overflows_limit_loading();
    real_throw[OVERFLOW_AT_CALL] = internals_hook(JVM_THROW_AT_CALL, throw_at_call);
    real_throw[OVERFLOW_AT_ENTRY] = internals_hook(JVM_THROW_AT_ENTRY, throw_at_entry);
    real_throw[OVERFLOW_AFTER_CALL] = internals_hook(JVM_THROW_AFTER_CALL, throw_after_call);
    real_throw[OVERFLOW_AT_RETURN] = internals_hook(JVM_THROW_AT_RETURN, throw_at_return);
    real_has_room = internals_hook(JVM_HAS_STACK_ROOM, has_room);
}
