// Throws each recorded stack overflow again.
//
// While a thread's next event is an overflow, this file listens to every method entry and exit, in
// a JVMTI environment of its own. That makes HotSpot interpret the thread, so no call is inlined.
// At the recorded call, the error is thrown in the method's frame and hidden from that method's
// handlers.
#include "recorder/jvm/agent/overflows.h"
#include "recorder/jvm/agent/ticks.h"
#include "replayer/agent/streams.h"
#include "replayer/jvm/agent/debugger.h"

#include <stdlib.h>

static const char delayed_message[] =
    "Delayed StackOverflowError due to ReservedStackAccess annotated method";

static jvmtiEnv *listener; // or NULL if the tape has no overflow
static bool is_listening;
static bool is_approaching; // an overflow
static jclass error_class;
static jfieldID message_field;

// No other thread runs between an overflow and the event before it.
static struct {
    int thread; // or 0 if none is next
    struct overflow overflow;

    // Walking the stack is slow, so frames are counted, and it is walked again only after half of
    // the remaining distance. A count alone would be wrong once a virtual thread has been mounted.
    int64_t frames_to_go, walks_within;
} awaited;

// The error that is leaving the frame in which it was thrown.
static struct {
    int lookups_to_fail; // HotSpot's own for a handler, and JVMTI's
    const struct hotspot_method *method;
    int index;
    jobject lacks_trace; // or NULL
    bool is_in_frame;
} thrown;

static bool (*real_has_room)(struct hotspot_thread *, struct hotspot_method **, void *);
static int (*real_find_handler)(struct hotspot_method **, void *, int, struct hotspot_thread *);

static void listen_as_needed(void)
{
    bool is_needed = is_approaching || thrown.is_in_frame;
    if (is_needed == is_listening)
        return;
    is_listening = is_needed;
    jvmtiEventMode mode = is_needed ? JVMTI_ENABLE : JVMTI_DISABLE;
    (*listener)->SetEventNotificationMode(listener, mode, JVMTI_EVENT_METHOD_ENTRY, NULL);
    (*listener)->SetEventNotificationMode(listener, mode, JVMTI_EVENT_METHOD_EXIT, NULL);
}

// The fields are those of overflow_put_on_tape().
static struct overflow overflow_of_event(const struct event *event)
{
    struct decoder fields = event_fields(event);
    struct overflow overflow = {.kind = (enum overflow_kind)decode_field(&fields).integer};
    overflow.depth = decode_field(&fields).integer & INT32_MAX;
    overflow.method = (uint64_t)decode_field(&fields).integer;
    overflow.callers = (uint64_t)decode_field(&fields).integer;
    overflow.ticks_left = decode_field(&fields).integer;
    return overflow;
}

// A very deep recursion makes events of its own as it ticks. Listening begins before those, since
// HotSpot is slow to turn compiled frames into interpreted ones.
static bool is_overflow_near(void)
{
    enum { FRAMES_A_TURN = 1 << 15, MOST_TURNS = 512 };
    struct stream ahead = *stream_of(self.id);
    int turns = 0;
    for (; ahead.next.sequence != NO_EVENT && ahead.next.kind == EVENT_TURN && turns < MOST_TURNS;
         turns++)
        stream_advance(&ahead);
    return ahead.next.sequence != NO_EVENT && ahead.next.kind == EVENT_JAVA_OVERFLOW &&
           turns <= overflow_of_event(&ahead.next).depth / FRAMES_A_TURN;
}

void overflows_note_event(void)
{
    if (!listener || !is_overflow_near())
        return;
    is_approaching = true;
    if (tape_next_is(EVENT_JAVA_OVERFLOW)) {
        awaited.thread = self.id;
        awaited.overflow = overflow_of_event(&stream_of(self.id)->next);
        awaited.frames_to_go = 0;
        awaited.walks_within = INT64_MAX;
    }
    if (!is_listening)
        run_on_agent_thread(listen_as_needed);
}

static bool is_awaiting(void)
{
    return self.in_program && awaited.thread && awaited.thread == self.id;
}

static bool is_awaited_place(JNIEnv *jni, struct stack_summary stack, bool has_frame)
{
    const struct overflow *wanted = &awaited.overflow;
    if (stack.depth - has_frame != wanted->depth)
        return false;
    struct overflow here = overflow_here(jni, stack, has_frame);
    return here.callers == wanted->callers && here.ticks_left == wanted->ticks_left;
}

static bool is_awaited_frame(JNIEnv *jni)
{
    if (llabs(awaited.frames_to_go) > awaited.walks_within ||
        ticks_left(jni) != awaited.overflow.ticks_left)
        return false;
    struct hotspot_thread *thread = internals_thread_of(jni);
    if (awaited.overflow.method && awaited.overflow.method != internals_hash_of_top_method(thread))
        return false;
    struct stack_summary stack = internals_summarize_stack(thread);
    awaited.frames_to_go = awaited.overflow.depth + 1 - stack.depth;
    awaited.walks_within = llabs(awaited.frames_to_go) / 2;
    return is_awaited_place(jni, stack, true);
}

static void make_event(void)
{
    awaited.thread = 0;
    is_approaching = false;
    overflow_put_on_tape(awaited.overflow);
}

static void fill_in_trace(JNIEnv *jni, jobject error)
{
    HOTSPOT("JVM_FillInStackTrace", fill_in_trace)(jni, error);
}

// The error is made without a constructor, as HotSpot makes it.
static void throw_error(JNIEnv *jni)
{
    enum overflow_kind kind = awaited.overflow.kind;
    make_event();
    jobject error = JNI(AllocObject, error_class);
    if (!error)
        return;
    if (overflow_is_delayed(kind))
        JNI(SetObjectField, error, message_field, JNI(NewStringUTF, delayed_message));
    if (overflow_has_frame(kind))
        fill_in_trace(jni, error);
    else
        thrown.lacks_trace = JNI(NewGlobalRef, error);
    thrown.lookups_to_fail = 2;
    thrown.method = NULL;
    thrown.is_in_frame = true;
    JNI(Throw, error);
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

static void on_entry(jvmtiEnv *environment, JNIEnv *jni, jthread thread, jmethodID method)
{
    if (!is_awaiting())
        return;
    awaited.frames_to_go--;
    if (!overflow_is_delayed(awaited.overflow.kind) && is_awaited_frame(jni))
        throw_error(jni);
}

static void on_exit_from(jvmtiEnv *environment, JNIEnv *jni, jthread thread, jmethodID method,
                         jboolean threw, jvalue value)
{
    if (thrown.is_in_frame) {
        thrown.is_in_frame = false;
        thrown.lookups_to_fail = 0;
        listen_as_needed();
    } else if (is_awaiting()) {
        if (overflow_is_delayed(awaited.overflow.kind) && is_awaited_frame(jni))
            throw_error(jni);
        else
            awaited.frames_to_go++;
    }
    // HotSpot made this reference outside the callback's frame, and it would keep the object alive.
    if (!threw && value.l && is_reference(strchr(method_info_of(method)->signature, ')')[1]))
        JNI(DeleteLocalRef, value.l);
}

#pragma GCC diagnostic pop

static void complete_error(JNIEnv *jni, void *unused)
{
    (void)unused;
    fill_in_trace(jni, thrown.lacks_trace);
    JNI(DeleteGlobalRef, thrown.lacks_trace);
    thrown.lacks_trace = NULL;
}

// The first lookup after the error has left its frame is for the caller, which is on top by then.
static int find_handler(struct hotspot_method **method, void *class, int index,
                        struct hotspot_thread *thread)
{
    if (thrown.lookups_to_fail && !thrown.method) {
        thrown.method = *method;
        thrown.index = index;
    }
    if (thrown.lookups_to_fail && thrown.method == *method && thrown.index == index) {
        thrown.lookups_to_fail--;
        return -1;
    }
    if (thrown.lacks_trace && !thrown.is_in_frame)
        internals_call_native(thread, complete_error, NULL);
    return real_find_handler(method, class, index, thread);
}

static void check_call(JNIEnv *jni, void *overflows)
{
    if (!is_awaited_place(jni, internals_summarize_stack(internals_thread_of(jni)), false))
        return;
    *(bool *)overflows = true;
    make_event();
    listen_as_needed();
}

// Where HotSpot itself calls the method, it also makes the error.
static bool has_room(struct hotspot_thread *thread, struct hotspot_method **method, void *stack)
{
    const struct overflow *wanted = &awaited.overflow;
    if (!is_awaiting() || wanted->kind != OVERFLOW_AT_CALL ||
        (wanted->method && wanted->method != internals_method_hash(*method)))
        return real_has_room(thread, method, stack);
    bool overflows = false;
    internals_call_native(thread, check_call, &overflows);
    return !overflows && real_has_room(thread, method, stack);
}

void overflows_follow(void)
{
    if (!image->has_event_kind[EVENT_JAVA_OVERFLOW] || !internals_are_known())
        return;
    real_has_room = internals_hook(JVM_HAS_STACK_ROOM, has_room);
    real_find_handler = internals_hook(JVM_FIND_HANDLER, find_handler);
    overflows_limit_loading();
}

void overflows_load(void)
{
    static const jvmtiCapabilities wanted = {.can_generate_method_entry_events = 1,
                                             .can_generate_method_exit_events = 1};
    static const jvmtiEventCallbacks callbacks = {.MethodEntry = on_entry,
                                                  .MethodExit = on_exit_from};
    if (!real_has_room)
        return;
    if ((*java_vm)->GetEnv(java_vm, (void **)&listener, JVMTI_VERSION_9) != JNI_OK ||
        (*listener)->AddCapabilities(listener, &wanted) ||
        (*listener)->SetEventCallbacks(listener, &callbacks, sizeof callbacks))
        diverge("this JVM cannot replay a stack overflow");
}

// Later on, JNI would ask the program's class loader for the class.
void overflows_initialize(JNIEnv *jni)
{
    if (!listener)
        return;
    error_class = JNI(NewGlobalRef, JNI(FindClass, "java/lang/StackOverflowError"));
    message_field = JNI(GetFieldID, error_class, "detailMessage", "Ljava/lang/String;");
}
