// An object has no id that lasts across replays. So a process numbers all the objects that are like
// the wanted one, those that exist and those that it goes on to make, and is then copied. One copy
// runs to where an expression names the object, and gives its number. The other follows that
// number.
#include "recorder/jvm/agent/internals.h"
#include "replayer/jvm/agent/watchpoints/watchpoints.h"

static struct jvm_slot slot;
static jlong last_number;
static jlong awaited;          // or 0
static uint64_t numbers_until; // an event

static jint JNICALL number_object(jlong class_tag, jlong size, jlong *tag, jint length,
                                  void *unused)
{
    (void)class_tag, (void)length, (void)unused;
    if ((uint64_t)size == slot.object_size)
        *tag = ++last_number;
    return 0;
}

static void number_instances(jclass class)
{
    static const jvmtiHeapCallbacks callbacks = {.heap_iteration_callback = number_object};
    if (class_id(class) == slot.class)
        WATCH_JVMTI(IterateThroughHeap, 0, class, &callbacks, NULL);
}

void numbering_start(JNIEnv *jni, const struct jvm_slot *wanted)
{
    slot = *wanted;
    for_each_class(jni, number_instances);
}

// HotSpot looks whether to tell of an allocation only when a thread's own buffer seems full. So
// each buffer is made to seem so, in the way that HotSpot itself does it between samples.
static void shorten_buffers(JNIEnv *jni)
{
    size_t buffer, top, end;
    if (!internals_find_field("Thread", "_tlab", &buffer) ||
        !internals_find_field("ThreadLocalAllocBuffer", "_top", &top) ||
        !internals_find_field("ThreadLocalAllocBuffer", "_end", &end))
        return;
    jint count = 0;
    OWNED jthread *threads = NULL;
    JVMTI(GetAllThreads, &count, &threads);
    for (int i = 0; i < count; i++) {
        char *thread = (char *)FIELD_OF_TYPE(threads[i], "eetop", 'J').j;
        if (thread)
            memcpy(thread + buffer + end, thread + buffer + top, sizeof(void *));
    }
}

static void hear_of_allocations(jvmtiEventMode mode)
{
    WATCH_JVMTI(SetEventNotificationMode, mode, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, NULL);
}

void numbering_extend(JNIEnv *jni, uint64_t until)
{
    numbers_until = until;
    last_number = FIRST_NEW_NUMBER - 1;
    hear_of_allocations(JVMTI_ENABLE);
    shorten_buffers(jni);
}

void numbering_on_allocation(jvmtiEnv *environment, JNIEnv *jni, jthread thread, jobject object,
                             jclass class, jlong size)
{
    (void)environment, (void)thread;
    if (present_event >= numbers_until) {
        hear_of_allocations(JVMTI_DISABLE);
        return;
    }
    if ((uint64_t)size != slot.object_size || !self.in_program || class_id(class) != slot.class)
        return;
    last_number++;
    if (!awaited || awaited == last_number)
        WATCH_JVMTI(SetTag, object, last_number);
    if (awaited != last_number)
        return;
    hear_of_allocations(JVMTI_DISABLE);
    changes_note_object(jni, object, &slot, true);
}

void numbering_follow(JNIEnv *jni, uint64_t number)
{
    jint count = 0;
    OWNED jobject *objects = NULL;
    awaited = (jlong)number;
    if (awaited >= FIRST_NEW_NUMBER)
        return;
    hear_of_allocations(JVMTI_DISABLE);
    WATCH_JVMTI(GetObjectsWithTags, 1, &awaited, &count, &objects, NULL);
    if (count)
        changes_note_object(jni, *objects, &slot, false);
}

jlong numbering_number_of(jobject object)
{
    jlong number = 0;
    WATCH_JVMTI(GetTag, object, &number);
    return number;
}
