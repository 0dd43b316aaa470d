// Most readings are made in both modes, so that the same Java code runs to build their objects. The
// recorded values are then written over them.
#include "recorder/jvm/agent/management.h"

#include "recorder/jvm/agent/attach_listener.h"
#include "recorder/jvm/agent/internals.h"
#include "recorder/jvm/agent/objects.h"

#define VM(name) Java_sun_management_VMManagementImpl_##name
#define THREADS(name) Java_sun_management_ThreadImpl_##name
#define COLLECTOR(name) Java_sun_management_GarbageCollectorImpl_##name
#define POOL(name) Java_sun_management_MemoryPoolImpl_##name
#define EXTRA(name) Java_com_sun_management_internal_##name

// X(native method, the function that calls it and records its result, the first rules to have it)
// clang-format off
#define READINGS(X) \
    X(VM(getUptime0), read_number, 1) \
    X(VM(getStartupTime), read_number, 1) \
    X(VM(getProcessId), read_number, 1) \
    X(VM(getTotalCompileTime), read_number, 1) \
    X(VM(getTotalClassCount), read_number, 1) \
    X(VM(getUnloadedClassCount), read_number, 1) \
    X(VM(getAvailableProcessors), read_number, 1) \
    X(VM(getTotalThreadCount), count_threads, 1) \
    X(VM(getLiveThreadCount), count_threads, 1) \
    X(VM(getPeakThreadCount), count_threads, 1) \
    X(VM(getDaemonThreadCount), count_threads, 1) \
    X(THREADS(getThreadTotalCpuTime0), read_number, 1) \
    X(THREADS(getThreadUserCpuTime0), read_number, 1) \
    X(THREADS(getThreadAllocatedMemory0), read_number, 1) \
    X(COLLECTOR(getCollectionCount), read_number, 1) \
    X(COLLECTOR(getCollectionTime), read_number, 1) \
    X(Java_sun_management_MemoryImpl_getMemoryUsage0, read_usage, 1) \
    X(POOL(getUsage0), read_usage, 1) \
    X(POOL(getPeakUsage0), read_usage, 1) \
    X(POOL(getCollectionUsage0), read_usage, 1) \
    X(JVM_MaxObjectInspectionAge, read_number, RULES_WITH_JMX) \
    X(VM(getVerboseClass), read_number, RULES_WITH_JMX) \
    X(VM(getVerboseGC), read_number, RULES_WITH_JMX) \
    X(VM(getSafepointCount), read_number, RULES_WITH_JMX) \
    X(VM(getTotalSafepointTime), read_number, RULES_WITH_JMX) \
    X(VM(getSafepointSyncTime), read_number, RULES_WITH_JMX) \
    X(VM(getTotalApplicationNonStoppedTime), read_number, RULES_WITH_JMX) \
    X(VM(getLoadedClassSize), read_number, RULES_WITH_JMX) \
    X(VM(getUnloadedClassSize), read_number, RULES_WITH_JMX) \
    X(VM(getClassLoadingTime), read_number, RULES_WITH_JMX) \
    X(VM(getMethodDataSize), read_number, RULES_WITH_JMX) \
    X(VM(getInitializedClassCount), read_number, RULES_WITH_JMX) \
    X(VM(getClassInitializationTime), read_number, RULES_WITH_JMX) \
    X(VM(getClassVerificationTime), read_number, RULES_WITH_JMX) \
    X(THREADS(getTotalThreadAllocatedMemory), read_number, RULES_WITH_JMX) \
    X(THREADS(getThreadTotalCpuTime1), fill_numbers, RULES_WITH_JMX) \
    X(THREADS(getThreadUserCpuTime1), fill_numbers, RULES_WITH_JMX) \
    X(THREADS(getThreadAllocatedMemory1), fill_numbers, RULES_WITH_JMX) \
    X(THREADS(getThreadInfo1), fill_threads, RULES_WITH_JMX) \
    X(THREADS(dumpThreads0), read_threads, RULES_WITH_JMX) \
    X(EXTRA(DiagnosticCommandImpl_executeDiagnosticCommand), run_command, RULES_WITH_JMX) \
    X(EXTRA(HotSpotDiagnostic_dumpHeap0), dump_heap, RULES_WITH_JMX)
// clang-format on

// None of these takes more than the six arguments that registers hold, or any that is a float.
struct native_call {
    long (*function)(JNIEnv *, jobject, long, long, long, long);
    JNIEnv *jni;
    jobject receiver;
    long arguments[4];
};

static long make(struct native_call call)
{
    const long *a = call.arguments;
    return call.function(call.jni, call.receiver, a[0], a[1], a[2], a[3]);
}

static void record_fields(JNIEnv *jni, jobject object, const char *const *names)
{
    if (!object)
        return;
    jclass class = JNI(GetObjectClass, object);
    for (; *names; names++) {
        jfieldID field = JNI(GetFieldID, class, *names, "J");
        JNI(SetLongField, object, field, natives_record_number(JNI(GetLongField, object, field)));
    }
    JNI(DeleteLocalRef, class);
}

static const char *const usage_fields[] = {"init", "used", "committed", "max", NULL};

static jstring record_string(JNIEnv *jni, jstring string)
{
    const char *given = string && !replaying ? JNI(GetStringUTFChars, string, NULL) : NULL;
    tape_begin(EVENT_ENGINE_STATE);
    const char *text = tape_text(given);
    tape_end();
    if (given)
        JNI(ReleaseStringUTFChars, string, given);
    if (!replaying)
        return string;
    return text ? JNI(NewStringUTF, text) : NULL;
}

static long read_number(struct native_call call)
{
    return natives_record_number(make(call));
}

// The function may give an int or a long.
static long count_threads(struct native_call call)
{
    return natives_record_number((jint)make(call) - attach_listener_is_alive());
}

static long read_usage(struct native_call call)
{
    long usage = make(call);
    record_fields(call.jni, (jobject)usage, usage_fields);
    return usage;
}

static long fill_numbers(struct native_call call)
{
    JNIEnv *jni = call.jni;
    jlongArray numbers = (jlongArray)call.arguments[1];
    make(call);
    for (jsize i = 0; !JNI(ExceptionCheck) && i < JNI(GetArrayLength, numbers); i++) {
        jlong number;
        JNI(GetLongArrayRegion, numbers, i, 1, &number);
        JNI(SetLongArrayRegion, numbers, i, 1, &(jlong){natives_record_number(number)});
    }
    return 0;
}

static void record_thread(JNIEnv *jni, jobject info)
{
    static const char *const fields[] = {"blockedTime", "blockedCount", "waitedTime", "waitedCount",
                                         NULL};
    record_fields(jni, info, fields);
    jclass class = JNI(GetObjectClass, info);
    for (const char *const *name = (const char *[]){"inNative", "suspended", NULL}; *name; name++) {
        jfieldID field = JNI(GetFieldID, class, *name, "Z");
        JNI(SetBooleanField, info, field,
            (jboolean)natives_record_number(JNI(GetBooleanField, info, field)));
    }
    JNI(DeleteLocalRef, class);
}

static void record_threads(JNIEnv *jni, jobjectArray infos)
{
    for (jsize i = 0; infos && !JNI(ExceptionCheck) && i < JNI(GetArrayLength, infos); i++) {
        jobject info = JNI(GetObjectArrayElement, infos, i);
        if (info)
            record_thread(jni, info);
        JNI(DeleteLocalRef, info);
    }
}

static long fill_threads(struct native_call call)
{
    make(call);
    record_threads(call.jni, (jobjectArray)call.arguments[2]);
    return 0;
}

// This list leaves out the threads of agents, such as our own.
static jlongArray ids_of_threads(JNIEnv *jni)
{
    jobjectArray threads = attach_listener_list_others(jni, NULL);
    jlongArray ids = threads ? JNI(NewLongArray, JNI(GetArrayLength, threads)) : NULL;
    for (jsize i = 0; ids && i < JNI(GetArrayLength, ids); i++) {
        jobject thread = JNI(GetObjectArrayElement, threads, i);
        jfieldID id = JNI(GetFieldID, JNI(FindClass, "java/lang/Thread"), "tid", "J");
        JNI(SetLongArrayRegion, ids, i, 1, &(jlong){JNI(GetLongField, thread, id)});
    }
    return ids;
}

// No ids means all threads.
static long read_threads(struct native_call call)
{
    if (!call.arguments[0] && !(call.arguments[0] = (long)ids_of_threads(call.jni)))
        return 0;
    long infos = make(call);
    record_threads(call.jni, (jobjectArray)infos);
    return infos;
}

static long run_command(struct native_call call)
{
    JNIEnv *jni = call.jni;
    jstring output = (jstring)make(call);
    return (long)(JNI(ExceptionCheck) ? output : record_string(jni, output));
}

// HotSpot writes the file off the tape, and a replay writes none.
static long dump_heap(struct native_call call)
{
    JNIEnv *jni = call.jni;
    jclass failure = JNI(FindClass, "java/io/IOException");
    if (!replaying)
        make(call);
    jthrowable thrown = JNI(ExceptionOccurred);
    JNI(ExceptionClear);
    jstring message = record_string(jni, OBJECT_FIELD(thrown, "detailMessage"));
    if (thrown) {
        JNI(Throw, thrown);
    } else if (message) {
        FREED char *text = text_or_null(jni, message);
        JNI(ThrowNew, failure, text);
    }
    return 0;
}

#define DEFINE(name, read)                                                                         \
    static void *real_##name;                                                                      \
    static long hook_##name(JNIEnv *jni, jobject receiver, long a, long b, long c, long d)         \
    {                                                                                              \
        struct native_call call = {                                                                \
            .function = real_##name, .jni = jni, .receiver = receiver, .arguments = {a, b, c, d}}; \
        return is_java_thread_on_tape() ? read(call) : make(call);                                 \
    }
#define X(name, read, rules) DEFINE(name, read)
READINGS(X)
#undef X

void *management_find_hook(const char *name, void *real)
{
#define ROW(each, first_rules)                                                                     \
    {.name = #each, .rules = (first_rules), .real = &real_##each, .hook = hook_##each},
#define X(each, read, first_rules) ROW(each, first_rules)
    static const struct {
        const char *name;
        int rules;
        void **real, *hook;
    } rows[] = {READINGS(X)};
#undef X
    for (size_t i = 0; real && i < COUNT_OF(rows); i++) {
        if (!strcmp(name, rows[i].name) && tape_has_rules(rows[i].rules)) {
            *rows[i].real = real;
            return rows[i].hook;
        }
    }
    return real && tape_has_rules(RULES_WITH_JMX) ? notifications_find_hook(name) : NULL;
}

// These two are jmmGCStat and jmmVMGlobal in HotSpot's jmm.h.
struct last_collection {
    jlong index, start_ms, end_ms; // the index is 0 if there has been none
    jobjectArray before, after;    // of a MemoryUsage for each pool
    jint attribute_count;
    jvalue *attributes; // HotSpot has one, which is an int
};

struct option_value {
    jstring name;
    jvalue value;
    int type, origin, flags;
    void *reserved[2];
};

static void (*real_read_last_collection)(JNIEnv *, jobject, struct last_collection *);
static jint (*real_read_options)(JNIEnv *, jobjectArray, struct option_value *, jint);

static void record_usages(JNIEnv *jni, jobjectArray usages)
{
    jclass class = JNI(FindClass, "java/lang/management/MemoryUsage");
    for (jsize i = 0; i < JNI(GetArrayLength, usages); i++) {
        if (replaying)
            JNI(SetObjectArrayElement, usages, i,
                JNI(NewObject, class, JNI(GetMethodID, class, "<init>", "(JJJJ)V"), 0L, 0L, 0L,
                    0L));
        record_fields(jni, JNI(GetObjectArrayElement, usages, i), usage_fields);
    }
}

// A replay's collector may not have run at all.
static void read_last_collection(JNIEnv *jni, jobject collector, struct last_collection *last)
{
    if (!replaying || !is_java_thread_on_tape())
        real_read_last_collection(jni, collector, last);
    if (!is_java_thread_on_tape() || !(last->index = natives_record_number(last->index)))
        return;
    last->start_ms = natives_record_number(last->start_ms);
    last->end_ms = natives_record_number(last->end_ms);
    for (jint i = 0; i < last->attribute_count; i++)
        last->attributes[i].i = (jint)natives_record_number(last->attributes[i].i);
    record_usages(jni, last->before);
    record_usages(jni, last->after);
}

static jint read_options(JNIEnv *jni, jobjectArray names, struct option_value *options, jint room)
{
    enum { A_STRING = 2 };
    jint count = real_read_options(jni, names, options, room);
    for (struct option_value *each = options; is_java_thread_on_tape() && each < options + count;
         each++) {
        if (!each->name)
            continue;
        each->origin = (int)natives_record_number(each->origin);
        if (each->type == A_STRING)
            each->value.l = record_string(jni, each->value.l);
        else
            each->value.j = natives_record_number(each->value.j);
    }
    return count;
}

void management_follow(void)
{
    if (internals_have(JVM_READ_LAST_COLLECTION))
        real_read_last_collection = internals_hook(JVM_READ_LAST_COLLECTION, read_last_collection);
    if (internals_have(JVM_READ_OPTIONS))
        real_read_options = internals_hook(JVM_READ_OPTIONS, read_options);
}
