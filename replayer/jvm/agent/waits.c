// Reports each thread with what it waits for, who holds that, and what it holds itself. The locks
// of java.util.concurrent are plain objects, so their fields are read.
#include "recorder/syscalls/threads.h"
#include "replayer/jvm/agent/debugger.h"

#include <inttypes.h>

#define LOCKS "Ljava/util/concurrent/locks/"

enum { MOST_VIRTUAL_THREADS = 1000 };

struct objects {
    jobject *items;
    jint count;
};

static struct objects synchronizers, virtual_threads; // from the last scan
static const char *sought_signature;
static jclass sought_class;
static JNIEnv *seeking_jni;

static void match_class(jclass class)
{
    JNIEnv *jni = seeking_jni;
    if (is_class(class, sought_signature))
        sought_class = JNI(NewLocalRef, class);
}

static jvmtiIterationControl tag_object(jlong class_tag, jlong size, jlong *tag, void *with)
{
    (void)class_tag, (void)size;
    *tag = *(jlong *)with;
    return JVMTI_ITERATION_CONTINUE;
}

// This tags objects in an environment of its own, since the main one's tags are the ids of objects.
static struct objects instances_of(JNIEnv *jni, const char *signature)
{
    static jvmtiEnv *tagger;
    static jlong tag;
    struct objects found = {0};
    if (!tagger && (*java_vm)->GetEnv(java_vm, (void **)&tagger, JVMTI_VERSION_9) == JNI_OK)
        (*tagger)->AddCapabilities(tagger, &(jvmtiCapabilities){.can_tag_objects = 1});
    seeking_jni = jni;
    sought_signature = signature;
    sought_class = NULL;
    for_each_class(jni, match_class);
    if (!tagger || !sought_class)
        return found;
    tag++;
    (*tagger)->IterateOverInstancesOfClass(tagger, sought_class, JVMTI_HEAP_OBJECT_EITHER,
                                           tag_object, &tag);
    (*tagger)->GetObjectsWithTags(tagger, 1, &tag, &found.count, &found.items, NULL);
    return found;
}

static jint state_of(jthread thread)
{
    jint state = 0;
    JVMTI(GetThreadState, thread, &state);
    return state;
}

static int compare_tids(const void *left, const void *right)
{
    int64_t a = tid_of(*(const jthread *)left), b = tid_of(*(const jthread *)right);
    return (a > b) - (a < b);
}

static jthread owner_of(JNIEnv *jni, jobject synchronizer)
{
    return OBJECT_FIELD(synchronizer, "exclusiveOwnerThread");
}

static bool is_read_write_lock(JNIEnv *jni, jobject object)
{
    return inherits_from(jni, object, LOCKS "ReentrantReadWriteLock$Sync;");
}

// Most synchronizers in the heap are free. Dropping them saves each thread from looking at them
// all.
static void keep_those_held(JNIEnv *jni)
{
    jint kept = 0;
    for (int i = 0; i < synchronizers.count; i++) {
        jobject each = synchronizers.items[i];
        if (owner_of(jni, each) || is_read_write_lock(jni, each))
            synchronizers.items[kept++] = each;
    }
    synchronizers.count = kept;
}

int waits_scan(JNIEnv *jni, bool is_thorough)
{
    release(synchronizers.items);
    release(virtual_threads.items);
    synchronizers = virtual_threads = (struct objects){0};
    if (!is_thorough)
        return program_threads;
    synchronizers = instances_of(jni, LOCKS "AbstractOwnableSynchronizer;");
    keep_those_held(jni);
    struct objects all = instances_of(jni, "Ljava/lang/VirtualThread;");
    if (all.count)
        qsort(all.items, (size_t)all.count, sizeof(jthread), compare_tids);
    struct objects unmounted = {.items = all.items};
    struct message unlisted = {.type = JVM_RESPONSE_UNLISTED};
    for (int i = 0; i < all.count; i++) {
        if (!(state_of(all.items[i]) & JVMTI_THREAD_STATE_ALIVE) ||
            number_of_thread(jni, all.items[i]))
            continue;
        if (unmounted.count == MOST_VIRTUAL_THREADS) {
            unlisted.instances.count++;
            continue;
        }
        JVMTI(SuspendThread, all.items[i]); // or its variables could not be read
        unmounted.items[unmounted.count++] = all.items[i];
    }
    respond_with(unlisted, NULL, 0);
    virtual_threads = unmounted;
    return program_threads + virtual_threads.count;
}

jthread waits_thread_numbered(int number)
{
    if (number < program_threads)
        return thread_numbered(number);
    return virtual_threads.items[number - program_threads];
}

// A virtual thread has no name unless it is given one.
static char *label_of(jthread thread)
{
    char *name = thread_name(thread);
    if (*name)
        return name;
    free(name);
    return format("#%" PRId64, tid_of(thread));
}

static void report_holder(JNIEnv *jni, jthread holder)
{
    if (!holder)
        return;
    int number = number_of_thread(jni, holder);
    for (int i = 0; !number && i < virtual_threads.count; i++)
        if (JNI(IsSameObject, virtual_threads.items[i], holder))
            number = program_threads + i;
    report_texts(
        (struct message){.type = JVM_RESPONSE_HOLDER,
                         .holder = {.thread = (uint64_t)number,
                                    .has_ended = !(state_of(holder) & JVMTI_THREAD_STATE_ALIVE)}},
        NULL, 0, (char *[]){label_of(holder), NULL});
}

// The lock knows only its first reader. Each of the others has a count in a ThreadLocal.
static bool holds_read_lock(JNIEnv *jni, jthread thread, jobject lock)
{
    jobject counts = OBJECT_FIELD(lock, "readHolds");
    if (!counts)
        return false;
    if (JNI(IsSameObject, OBJECT_FIELD(lock, "firstReader"), thread))
        return true;
    jobjectArray table = OBJECT_FIELD(OBJECT_FIELD(thread, "threadLocals"), "table");
    for (jsize i = 0; table && i < JNI(GetArrayLength, table); i++) {
        jobject entry = JNI(GetObjectArrayElement, table, i);
        if (entry && JNI(IsSameObject, OBJECT_FIELD(entry, "referent"), counts))
            return INT_FIELD(OBJECT_FIELD(entry, "value"), "count") > 0;
    }
    return false;
}

static void report_holders_of_lock(JNIEnv *jni, jobject lock)
{
    jthread owner = owner_of(jni, lock);
    report_holder(jni, owner);
    if (owner || !is_read_write_lock(jni, lock))
        return;
    jthread first = OBJECT_FIELD(lock, "firstReader"); // which may have ended
    report_holder(jni, first);
    for (int number = 1; number < program_threads + virtual_threads.count; number++) {
        jthread thread = waits_thread_numbered(number);
        if (thread && !JNI(IsSameObject, thread, first) && holds_read_lock(jni, thread, lock))
            report_holder(jni, thread);
    }
}

struct wait {
    enum jvm_wait kind;
    jobject object; // or NULL
};

// Gives `this` in the innermost frame of that JDK method, if the frame is near the top.
static jobject receiver_of(jthread thread, const char *class, const char *method)
{
    enum { NEAR = 12 };
    jvmtiFrameInfo frames[NEAR];
    jint count = 0;
    jobject receiver = NULL;
    JVMTI(GetStackTrace, thread, 0, NEAR, frames, &count);
    for (int i = 0; i < count && !receiver && method_info_of(frames[i].method)->is_boot; i++) {
        const struct method_info *info = method_info_of(frames[i].method);
        if (!strcmp(info->class, class) && !strcmp(info->name, method))
            JVMTI(GetLocalInstance, thread, i, &receiver);
    }
    return receiver;
}

// A thread that waits for a class counts as running, and is in Java code or in a native that loads.
static bool waits_for_class(jthread thread, enum event_kind next_event)
{
    jmethodID method;
    jlocation index;
    return next_event == EVENT_WAIT && !JVMTI(GetFrameLocation, thread, 0, &method, &index) &&
           strcmp(method_info_of(method)->class, "java.lang.ref.Reference") != 0;
}

static struct wait wait_of(JNIEnv *jni, jthread thread, jint state, enum event_kind next_event)
{
    jobject object = NULL;
    if (state & JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER) {
        JVMTI(GetCurrentContendedMonitor, thread, &object);
        return (struct wait){.kind = WAIT_MONITOR, .object = object};
    }
    if (!(state & JVMTI_THREAD_STATE_WAITING)) {
        if (next_event >= EVENT_SYSTEM_CALL || next_event == EVENT_LIBC)
            return (struct wait){.kind = WAIT_CALL};
        return (struct wait){.kind = waits_for_class(thread, next_event) ? WAIT_CLASS : WAIT_NONE};
    }
    object = receiver_of(thread, "java.lang.Thread", "join");
    if (object)
        return (struct wait){.kind = WAIT_THREAD, .object = object};
    if (state & JVMTI_THREAD_STATE_IN_OBJECT_WAIT)
        return (struct wait){.kind = WAIT_NOTIFICATION,
                             .object = receiver_of(thread, "java.lang.Object", "wait")};
    object = OBJECT_FIELD(thread, "parkBlocker");
    if (!object)
        return (struct wait){.kind = WAIT_NONE};
    bool is_lock = owner_of(jni, object) || is_read_write_lock(jni, object);
    return (struct wait){.kind = is_lock ? WAIT_LOCK : WAIT_BLOCKER, .object = object};
}

static const char *name_of_state(jint state, struct wait wait, enum event_kind next_event)
{
    if (state & JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER)
        return "blocked";
    if (wait.kind == WAIT_THREAD)
        return "waiting";
    if (state & JVMTI_THREAD_STATE_SLEEPING)
        return "sleeping";
    if (state & JVMTI_THREAD_STATE_PARKED)
        return "parked";
    // HotSpot calls a thread runnable while it waits inside the JVM, as the Reference Handler does.
    bool waits = (state & JVMTI_THREAD_STATE_WAITING) || wait.kind || next_event == EVENT_WAIT;
    return waits ? "waiting" : "running";
}

static char *name_of_awaited(JNIEnv *jni, struct wait wait, enum event_kind next_event)
{
    if (wait.kind == WAIT_CALL && next_event != EVENT_LIBC)
        return strdup(event_kind_name(next_event));
    return wait.object ? preview(jni, 'L', (jvalue){.l = wait.object}) : strdup("");
}

static void report_lock(JNIEnv *jni, jobject lock, const char *manner)
{
    FREED char *name = preview(jni, 'L', (jvalue){.l = lock});
    report_texts((struct message){.type = JVM_RESPONSE_LOCK}, NULL, 0,
                 (char *[]){format("%s%s", name, manner), NULL});
}

static void report_held(JNIEnv *jni, jthread thread)
{
    jint count = 0;
    OWNED jobject *monitors = NULL;
    JVMTI(GetOwnedMonitorInfo, thread, &count, &monitors);
    for (int i = 0; i < count; i++)
        report_lock(jni, monitors[i], "");
    for (int i = 0; i < synchronizers.count; i++) {
        jobject lock = synchronizers.items[i];
        if (JNI(IsSameObject, owner_of(jni, lock), thread))
            report_lock(jni, lock, "");
        else if (holds_read_lock(jni, thread, lock))
            report_lock(jni, lock, ", for reading");
    }
}

// JVMTI does not tell of a virtual thread that owns a monitor.
static jthread owner_of_monitor(JNIEnv *jni, jobject monitor)
{
    jvmtiMonitorUsage usage = {0};
    JVMTI(GetObjectMonitorUsage, monitor, &usage);
    for (int number = 1; !usage.owner && number < program_threads + virtual_threads.count;
         number++) {
        jthread thread = waits_thread_numbered(number);
        jint count = 0;
        OWNED jobject *held = NULL;
        if (thread)
            JVMTI(GetOwnedMonitorInfo, thread, &count, &held);
        for (int i = 0; i < count; i++)
            if (JNI(IsSameObject, held[i], monitor))
                return thread;
    }
    return usage.owner;
}

void waits_report_thread(JNIEnv *jni, int number, jthread thread)
{
    jint state = state_of(thread);
    jvmtiThreadInfo info = {0};
    JVMTI(GetThreadInfo, thread, &info);
    release(info.name);
    enum event_kind next_event = endings_next_event_of(number);
    struct wait wait = wait_of(jni, thread, state, next_event);
    struct jvm_thread_status status = {
        .tid = tid_of(thread),
        .wait = wait.kind,
        .next_event = next_event,
        .is_daemon = info.is_daemon,
        .is_unmounted = number >= program_threads,
        .has_time_limit = (state & JVMTI_THREAD_STATE_WAITING_WITH_TIMEOUT) != 0,
    };
    report_texts((struct message){.type = JVM_RESPONSE_THREAD, .thread = (uint64_t)number}, &status,
                 sizeof status,
                 (char *[]){label_of(thread), strdup(name_of_state(state, wait, next_event)),
                            name_of_awaited(jni, wait, next_event), NULL});
    if (wait.kind == WAIT_MONITOR && wait.object)
        report_holder(jni, owner_of_monitor(jni, wait.object));
    else if (wait.kind == WAIT_LOCK)
        report_holders_of_lock(jni, wait.object);
    else if (wait.kind == WAIT_THREAD)
        report_holder(jni, wait.object);
    report_held(jni, thread);
}
