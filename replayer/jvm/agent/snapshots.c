// Reports the present state of the whole JVM: the stacks of all threads, and the heap by class.
#include "replayer/jvm/agent/debugger.h"
#include "replayer/jvm/agent/previews/previews.h"

#include <stdlib.h>

struct tally {
    uint64_t count, bytes;
};

static void report_local(JNIEnv *jni, const char *name, char type, jvalue value)
{
    report_texts((struct message){.type = JVM_RESPONSE_VARIABLE}, NULL, 0,
                 (char *[]){strdup(name), preview_value(jni, type, value, DETAIL_LINE), NULL});
}

void snapshots_report_stacks(JNIEnv *jni, enum stack_detail detail)
{
    static jvmtiFrameInfo frames[MOST_FRAMES];
    int numbers = waits_scan(jni, detail != STACK_QUICKLY);
    for (int number = 1; number < numbers; number++) {
        jthread thread = waits_thread_numbered(number);
        if (!thread)
            continue;
        waits_report_thread(jni, number, thread);
        int hidden, count = frames_of(thread, frames, &hidden);
        for (int i = 0; i < count; i++) {
            jmethodID method = frames[i].method;
            report_texts(
                (struct message){.type = JVM_RESPONSE_FRAME,
                                 .line = (uint64_t)line_at(method, frames[i].location, NULL)},
                NULL, 0,
                (char *[]){function_name(method), strdup(method_info_of(method)->source), NULL});
            if (detail == STACK_WITH_VARIABLES)
                values_visit_locals(jni, thread, i + hidden, frames[i], report_local);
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

void snapshots_report_heap(void)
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
    JVMTI(IterateThroughHeap, 0, NULL,
          &(jvmtiHeapCallbacks){.heap_iteration_callback = count_object}, tallies);
    for (int i = 0; i < count; i++)
        if (tallies[i + 1].count)
            report_texts((struct message){.type = JVM_RESPONSE_CLASS,
                                          .instances = {.count = tallies[i + 1].count,
                                                        .bytes = tallies[i + 1].bytes}},
                         NULL, 0, (char *[]){class_name(classes[i]), NULL});
    free(tallies);
}
