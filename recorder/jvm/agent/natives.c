// Records what Java code learns from HotSpot itself: clocks, properties and the machine.
#include "recorder/jvm/agent/attach_listener.h"
#include "recorder/jvm/agent/class_bytes.h"
#include "recorder/jvm/agent/java_agents/java_agents.h"
#include "recorder/jvm/agent/management.h"
#include "recorder/jvm/agent/native.h"
#include "recorder/jvm/agent/options.h"
#include "recorder/jvm/agent/references.h"
#include "recorder/jvm/agent/ticks.h"
#include "recorder/syscalls/calls.h"
#include "recorder/syscalls/imports.h"
#include "recorder/syscalls/modules.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { NANOSECONDS = 1000000000, MOST_TEXTS = 1 << 20 };

static struct timespec read_clock(clockid_t clock)
{
    struct timespec now = {0};
    int depth = self.in_program ? inside_enter() : self.outside;
    clock_gettime(clock, &now);
    inside_leave(depth);
    return now;
}

static jlong nano_time(void)
{
    struct timespec now = read_clock(CLOCK_MONOTONIC);
    return now.tv_sec * NANOSECONDS + now.tv_nsec;
}

static jlong current_millis(void)
{
    struct timespec now = read_clock(CLOCK_REALTIME);
    return now.tv_sec * 1000 + now.tv_nsec / (NANOSECONDS / 1000);
}

// A result of -1 asks the caller for a nearer offset.
static jlong nanos_since(JNIEnv *jni, jclass class, jlong offset)
{
    (void)jni, (void)class;
    struct timespec now = read_clock(CLOCK_REALTIME);
    jlong seconds = now.tv_sec - offset;
    return llabs(seconds) >= 1LL << 32 ? -1 : seconds * NANOSECONDS + now.tv_nsec;
}

// Each gives a number that depends on the machine or the engine.
// clang-format off
#define READINGS(X) \
    X(JVM_ActiveProcessorCount) X(JVM_FreeMemory) X(JVM_TotalMemory) X(JVM_MaxMemory) \
    X(JVM_IsContainerized)
// clang-format on

long natives_record_number(long number)
{
    if (is_java_thread_on_tape()) {
        tape_begin(EVENT_ENGINE_STATE);
        number = tape_integer(number);
        tape_end();
    }
    return number;
}

#define X(name)                                                                                    \
    static long (*real_##name)(long, long, long, long);                                            \
    static long read_##name(long a, long b, long c, long d)                                        \
    {                                                                                              \
        return natives_record_number(real_##name(a, b, c, d));                                     \
    }
READINGS(X)
#undef X

static void *hook_reading(const char *name, void *real)
{
#define X(each)                                                                                    \
    if (real && strcmp(name, #each) == 0) {                                                        \
        real_##each = real;                                                                        \
        return read_##each;                                                                        \
    }
    READINGS(X)
#undef X
    void *hook = stack_traces_find_hook(name, real);
    return management_find_hook(name, hook ?: real) ?: hook;
}

static void *find_native(void *library, const char *name)
{
    void *real = HOTSPOT("JVM_FindLibraryEntry", find_native)(library, name);
    return hook_reading(name, real) ?: foreign_libraries_translate(name, real);
}

struct more_arguments {
    long words[8];
};

static long (*real_start_child)(long, long, long, long, long, long, struct more_arguments);

// The JDK sends its spawn helper a struct as it is, with pointers in it.
static long start_child(long a, long b, long c, long d, long e, long f, struct more_arguments rest)
{
    sends_addresses = true;
    long child = real_start_child(a, b, c, d, e, f, rest);
    sends_addresses = false;
    return child;
}

static jint (*real_get_loads)(JNIEnv *, jobject, jdoubleArray, jint);

static jint get_loads(JNIEnv *jni, jobject unsafe, jdoubleArray loads, jint wanted)
{
    jint count = (jint)natives_record_number(real_get_loads(jni, unsafe, loads, wanted));
    for (jint i = 0; i < count && i < wanted; i++) {
        jvalue load;
        JNI(GetDoubleArrayRegion, loads, i, 1, &load.d);
        load.j = natives_record_number(load.j);
        JNI(SetDoubleArrayRegion, loads, i, 1, &load.d);
    }
    return count;
}

void natives_on_bind(jvmtiEnv *environment, JNIEnv *jni, jthread thread, jmethodID method,
                     void *function, void **replacement)
{
    (void)environment, (void)jni, (void)thread;
    *replacement = native_libraries_bind(method, function) ?: *replacement;
    char *name = NULL;
    if (!JVMTI(GetMethodName, method, &name, NULL, NULL)) {
        if (!real_get_loads && !strcmp(name, "getLoadAverage0"))
            real_get_loads = function, *replacement = get_loads;
        *replacement = perf_data_bind(method, name, function) ?: *replacement;
        *replacement = flight_recorder_find_hook(name, function) ?: *replacement;
    }
    wake_ups_on_bind(name, function, replacement);
    JVMTI(Deallocate, (void *)name);
    if (!real_start_child)
        real_start_child = dlsym(java_library, "Java_java_lang_ProcessImpl_forkAndExec");
    if (function == (void *)real_start_child)
        *replacement = start_child;
}

// Each text is an event of its own, since making a string may collect garbage, and a replay may not
// switch threads inside an event.
static jobjectArray record_texts(JNIEnv *jni, enum event_kind kind, jobjectArray texts)
{
    if (!is_java_thread_on_tape() || !texts)
        return texts;
    tape_begin(EVENT_ENGINE_STATE);
    jsize count = (jsize)tape_size((size_t)JNI(GetArrayLength, texts), MOST_TEXTS);
    tape_end();
    jobjectArray copy = JNI(NewObjectArray, count, JNI(FindClass, "java/lang/String"), NULL);
    for (jsize i = 0; copy && i < count; i++) {
        jstring string = replaying ? NULL : JNI(GetObjectArrayElement, texts, i);
        const char *given = string ? JNI(GetStringUTFChars, string, NULL) : NULL;
        tape_begin(kind);
        const char *text = tape_text(given);
        tape_end();
        jstring element = text ? JNI(NewStringUTF, text) : NULL;
        JNI(SetObjectArrayElement, copy, i, element);
        if (given)
            JNI(ReleaseStringUTFChars, string, given);
        JNI(DeleteLocalRef, element);
        JNI(DeleteLocalRef, string);
    }
    return copy;
}

static jobjectArray properties(JNIEnv *jni)
{
    return record_texts(jni, EVENT_PROPERTY, HOTSPOT("JVM_GetProperties", properties)(jni));
}

static jobjectArray vm_arguments(JNIEnv *jni)
{
    return record_texts(jni, EVENT_ENGINE_STATE,
                        tape_has_rules(RULES_WITH_ALL_OPTIONS)
                            ? options_list_for_program(jni)
                            : HOTSPOT("JVM_GetVmArguments", vm_arguments)(jni));
}

void *natives_find_hook(const char *name)
{
    static const struct import hooks[] = {
        {"JVM_NanoTime", nano_time},
        {"JVM_CurrentTimeMillis", current_millis},
        {"JVM_GetNanoTimeAdjustment", nanos_since},
        {"JVM_GetProperties", properties},
        {"JVM_GetVmArguments", vm_arguments},
        {"JVM_GetAllThreads", attach_listener_list_others},
        {"JVM_FindLibraryEntry", find_native},
        {"JVM_LoadLibrary", native_libraries_load},
        {"JVM_DefineClassWithSource", class_bytes_define},
        {"JVM_UnloadLibrary", foreign_libraries_unload},
        {"JVM_LookupDefineClass", hidden_classes_define},
        {"JVM_GetClassDeclaredMethods", reflection_declared_methods},
        {"JVM_GetClassDeclaredConstructors", reflection_declared_constructors},
    };
    return imports_find(hooks, COUNT_OF(hooks), name)
               ?: references_find_hook(name) ?: threads_find_hook(name) ?: signals_find_hook(name) ?: hook_reading(name, hotspot_function(name));
}
