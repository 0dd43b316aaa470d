// Parks the program, and carries out orders.
#include "recorder/boundary/clocks.h"
#include "recorder/boundary/threads.h"
#include "replayer/agent/fibers.h"
#include "replayer/agent/streams.h"
#include "replayer/jvm/debugger.h"

enum { NS_PER_MS = 1000000, LOCAL_REFERENCES = 256 };

uint64_t present_event;
int present_thread;

static bool parked;
static uint64_t goal = END_OF_TIME; // an event
static int64_t leg_ends_ns;
static jweak threads[MOST_PROGRAM_THREADS];

// Its block is 1 at the end of the tape.
struct place current_place(void)
{
    return (struct place){.block = streams_finished(), .event = present_event};
}

void park(void)
{
    parked = true;
    fiber_wake(&parked, 1);
    while (parked)
        fiber_wait(&goal, false);
}

void note_event(uint64_t sequence)
{
    present_event = sequence;
    present_thread = self.id;
    int64_t pinned = pinned_reading;
    pinned_reading = 0;
    bool is_due = sequence >= goal || (leg_ends_ns && steady_nanoseconds() >= leg_ends_ns);
    pinned_reading = pinned;
    if (is_due || (streams_finished() && threads[1]))
        park();
}

void jvm_thread_began(JNIEnv *jni, jthread thread)
{
    threads[self.id] = JNI(NewWeakGlobalRef, thread);
}

void jvm_initialized(JNIEnv *jni)
{
    jthread own;
    JVMTI(GetCurrentThread, &own);
    jvm_thread_began(jni, own);
    if (image->thread != NOT_DEBUGGED)
        park();
}

jthread thread_numbered(int number)
{
    jint state = 0;
    jthread thread = number > 0 && number < program_threads ? threads[number] : NULL;
    return thread && !JVMTI(GetThreadState, thread, &state) && (state & JVMTI_THREAD_STATE_ALIVE)
               ? thread
               : NULL;
}

int number_of_thread(JNIEnv *jni, jthread thread)
{
    for (int number = 1; thread && number < program_threads; number++)
        if (threads[number] && JNI(IsSameObject, threads[number], thread))
            return number;
    return 0;
}

void enable(jvmtiEvent event)
{
    JVMTI(SetEventNotificationMode, JVMTI_ENABLE, event, NULL);
}

// Newer JDKs show the variables only of a thread that is suspended.
static void spoil(void)
{
    static bool spoilt;
    for (int number = 1; !spoilt && number < program_threads; number++)
        if (thread_numbered(number))
            JVMTI(SuspendThread, thread_numbered(number));
    spoilt = true;
}

// True if the program is to go on.
static bool obey(JNIEnv *jni, struct message order, const void *data)
{
    goal = END_OF_TIME;
    leg_ends_ns = 0;
    if (order.type >= JVM_ORDER_JDWP)
        spoil();
    switch (order.type) {
    case JVM_ORDER_SCAN:
    case JVM_ORDER_RUN:
        watch_keys(jni, data, order.size / sizeof(uint64_t), (struct jvm_point){0});
        goal = order.a;
        leg_ends_ns = order.b ? steady_nanoseconds() + (int64_t)order.b * NS_PER_MS : 0;
        return true;
    case JVM_ORDER_REACH:
        watch_keys(jni, &order.a, 1, (struct jvm_point){present_event, order.a, order.b});
        goal = present_event + 1;
        return true;
    case JVM_ORDER_TRACE:
        trace(data, order.size);
        return true;
    case JVM_ORDER_PRINT:
        print_at(jni, (int)order.a, data);
        return true;
    case JVM_ORDER_JUDGE:
        judge(jni);
        return true;
    case JVM_ORDER_STEPS:
        report_steps(jni, (int)order.a);
        return false;
    case JVM_ORDER_STACK:
        report_stacks(jni);
        return false;
    case JVM_ORDER_HEAP:
        report_heap(jni);
        return false;
    default:
        answer_jdwp(jni, order, data);
        return false;
    }
}

void jvm_serve(JNIEnv *jni)
{
    for (;;) {
        while (!parked)
            fiber_wait(&parked, false);
        struct place place = current_place();
        report(REPORT_PARKED, 0, 0, &place, sizeof place);
        while (parked) {
            const void *data;
            struct message order = next_order(&data);
            JNI(PushLocalFrame, LOCAL_REFERENCES);
            if ((parked = !obey(jni, order, data)))
                report(REPORT_DONE, 0, 0, NULL, 0);
            JNI(PopLocalFrame, NULL);
        }
        fiber_wake(&goal, 1);
    }
}
