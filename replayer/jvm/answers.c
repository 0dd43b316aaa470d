// The stacks of all threads, and the heap by class.
#include "recorder/boundary/threads.h"
#include "replayer/jvm/debugger.h"

#include <stdlib.h>

struct tally {
    uint64_t count, bytes;
};

static void report_thread(JNIEnv *jni, int number, jthread thread)
{
    jint state = 0, count = 0;
    jvalue awaited = {.l = NULL};
    jvmtiMonitorUsage usage = {0};
    OWNED jobject *held = NULL;
    JVMTI(GetThreadState, thread, &state);
    bool blocked = state & JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER;
    if (blocked && !JVMTI(GetCurrentContendedMonitor, thread, &awaited.l) && awaited.l)
        JVMTI(GetObjectMonitorUsage, awaited.l, &usage);
    const char *doing = blocked                               ? "blocked"
                        : state & JVMTI_THREAD_STATE_SLEEPING ? "sleeping"
                        : state & JVMTI_THREAD_STATE_PARKED   ? "parked"
                        : state & JVMTI_THREAD_STATE_WAITING  ? "waiting"
                                                              : "running";
    report_texts(JVM_REPORT_THREAD, (uint64_t)number, (uint64_t)number_of_thread(jni, usage.owner),
                 NULL, 0,
                 (char *[]){thread_name(thread), strdup(doing),
                            awaited.l ? preview(jni, 'L', awaited) : strdup(""),
                            thread_name(usage.owner), NULL});
    JVMTI(GetOwnedMonitorInfo, thread, &count, &held);
    for (int i = 0; i < count; i++)
        report_texts(JVM_REPORT_LOCK, 0, 0, NULL, 0,
                     (char *[]){preview(jni, 'L', (jvalue){.l = held[i]}), NULL});
}

static void report_locals(JNIEnv *jni, jthread thread, int depth, jvmtiFrameInfo frame)
{
    jint count = 0;
    OWNED jvmtiLocalVariableEntry *locals = NULL;
    JVMTI(GetLocalVariableTable, frame.method, &count, &locals);
    for (const jvmtiLocalVariableEntry *local = locals; count--; local++) {
        jvalue value;
        if (is_in_scope(local, frame.location) &&
            read_local(thread, depth, local->slot, *local->signature, &value))
            report_texts(
                JVM_REPORT_VARIABLE, 0, 0, NULL, 0,
                (char *[]){strdup(local->name), preview(jni, *local->signature, value), NULL});
    }
}

void report_stacks(JNIEnv *jni, bool with_variables)
{
    static jvmtiFrameInfo frames[MOST_FRAMES];
    for (int number = 1; number < program_threads; number++) {
        jthread thread = thread_numbered(number);
        if (!thread)
            continue;
        report_thread(jni, number, thread);
        int hidden, count = frames_of(thread, frames, &hidden);
        for (int i = 0; i < count; i++) {
            jmethodID method = frames[i].method;
            report_texts(JVM_REPORT_FRAME, (uint64_t)line_at(method, frames[i].location, NULL), 0,
                         NULL, 0,
                         (char *[]){function_name(method), strdup(facts_of(method)->source), NULL});
            if (with_variables)
                report_locals(jni, thread, i + hidden, frames[i]);
        }
    }
}

static jint count_object(jlong class_tag, jlong size, jlong *tag, jint length, void *tallies)
{
    (void)tag, (void)length;
    struct tally *tally = (struct tally *)tallies + class_tag;
    tally->count++;
    tally->bytes += (uint64_t)size;
    return 0;
}

void report_heap(void)
{
    jint count = 0;
    OWNED jclass *classes = NULL;
    JVMTI(ForceGarbageCollection);
    JVMTI(GetLoadedClasses, &count, &classes);
    struct tally *tallies = calloc((size_t)count + 1, sizeof *tallies);
    if (!tallies)
        abort();
    for (int i = 0; i < count; i++)
        JVMTI(SetTag, classes[i], i + 1);
    JVMTI(IterateThroughHeap, 0, NULL, &(jvmtiHeapCallbacks){count_object}, tallies);
    for (int i = 0; i < count; i++)
        if (tallies[i + 1].count)
            report_texts(JVM_REPORT_CLASS, tallies[i + 1].count, tallies[i + 1].bytes, NULL, 0,
                         (char *[]){class_name(classes[i]), NULL});
    free(tallies);
}
