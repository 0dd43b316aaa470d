// An object has no id that lasts across replays. So a process numbers all the objects that are like
// the wanted one, those that exist and those that it goes on to make, and is then copied. One copy
// runs to where an expression names the object, and gives its number. The other follows that
// number.
#include "recorder/jvm/agent/internals.h"
#include "replayer/jvm/agent/watchpoints/watchpoints.h"

enum { BATCH_SIZE = 500000 };

static struct jvm_slot slot;
static jlong last_number;
static jlong awaited;          // or 0
static uint64_t numbers_until; // an event

// JVMTI's tags would do, but from JDK 21 on a tag gives its object an identity hash, which changes
// the hashes that the program gets later.
static struct numbered {
    jweak object;
    jlong number;
} * numbered;
static size_t count, room;

static void forget_dead(JNIEnv *jni)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (JNI(IsSameObject, numbered[i].object, NULL))
            JNI(DeleteWeakGlobalRef, numbered[i].object);
        else
            numbered[kept++] = numbered[i];
    }
    count = kept;
}

static void keep(JNIEnv *jni, jobject object)
{
    if (count == room) {
        forget_dead(jni);
        room = 2 * count + 1024;
        numbered = realloc(numbered, room * sizeof *numbered);
        if (!numbered)
            abort();
    }
    numbered[count++] =
        (struct numbered){.object = JNI(NewWeakGlobalRef, object), .number = last_number};
}

// Only tags lead from a walk of the heap to its objects. So a copy of the process does the walk,
// and hands back their addresses, which hold here too.
static struct batch {
    jlong seen, skipped; // of the objects that fit
    jint count;
    void *addresses[BATCH_SIZE];
} * batch;

static jint JNICALL tag_object(jlong class_tag, jlong size, jlong *tag, jint length, void *unused)
{
    (void)class_tag, (void)length, (void)unused;
    if ((uint64_t)size == slot.object_size &&
        (uint64_t)(batch->seen++ - batch->skipped) < BATCH_SIZE)
        *tag = 1;
    return 0;
}

static void tag_instances(jclass class)
{
    static const jvmtiHeapCallbacks callbacks = {.heap_iteration_callback = tag_object};
    if (class_id(class) == slot.class)
        WATCH_JVMTI(IterateThroughHeap, 0, class, &callbacks, NULL);
}

static int list_batch(void *jni)
{
    OWNED jobject *objects = NULL;
    for_each_class(jni, tag_instances);
    if (WATCH_JVMTI(GetObjectsWithTags, 1, &(jlong){1}, &batch->count, &objects, NULL))
        return false;
    for (int i = 0; i < batch->count; i++)
        batch->addresses[i] = *(void **)objects[i];
    return true;
}

// A local reference is a pointer to an address.
void numbering_start(JNIEnv *jni, const struct jvm_slot *wanted)
{
    slot = *wanted;
    batch = share_with_copies(sizeof *batch);
    do {
        batch->seen = 0;
        if (!ask_copy(list_batch, jni))
            refuse("the objects on the heap could not be listed");
        for (int i = 0; i < batch->count; i++) {
            last_number++;
            keep(jni, (jobject)&batch->addresses[i]);
        }
        batch->skipped += BATCH_SIZE;
    } while (batch->skipped < batch->seen);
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
    jint thread_count = 0;
    OWNED jthread *threads = NULL;
    JVMTI(GetAllThreads, &thread_count, &threads);
    for (int i = 0; i < thread_count; i++) {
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
        keep(jni, object);
    if (awaited != last_number)
        return;
    hear_of_allocations(JVMTI_DISABLE);
    changes_note_object(jni, object, &slot, true);
}

void numbering_follow(JNIEnv *jni, uint64_t number)
{
    awaited = (jlong)number;
    if (awaited < FIRST_NEW_NUMBER)
        hear_of_allocations(JVMTI_DISABLE);
    for (size_t i = 0; i < count; i++) {
        if (numbered[i].number == awaited)
            changes_note_object(jni, numbered[i].object, &slot, false);
        JNI(DeleteWeakGlobalRef, numbered[i].object);
    }
    count = 0;
}

jlong numbering_number_of(JNIEnv *jni, jobject object)
{
    for (size_t i = 0; i < count; i++)
        if (JNI(IsSameObject, numbered[i].object, object))
            return numbered[i].number;
    return 0;
}
