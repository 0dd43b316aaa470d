// Records the stack traces of other threads. A thread that waits to enter a monitor is on that line
// in compiled code, but on the next line in the interpreter. So the line of the innermost frame
// goes on the tape.
#include "recorder/jvm/agent/jvm.h"

#include <string.h>

// HotSpot's own threads, which differ between the modes, have no frames or wait in a native method.
static void record_top_line(JNIEnv *jni, jobject trace)
{
    if (!trace || !JNI(GetArrayLength, trace))
        return;
    jobject top = JNI(GetObjectArrayElement, trace, 0);
    jclass class = JNI(GetObjectClass, top);
    jfieldID field = JNI(GetFieldID, class, "lineNumber", "I");
    jint line = JNI(GetIntField, top, field);
    if (line >= 0)
        JNI(SetIntField, top, field, (jint)natives_record_number(line));
    JNI(DeleteLocalRef, class);
    JNI(DeleteLocalRef, top);
}

static void record_line_in_info(JNIEnv *jni, jobject info)
{
    if (!info)
        return;
    jclass class = JNI(GetObjectClass, info);
    jobject trace = JNI(GetObjectField, info,
                        JNI(GetFieldID, class, "stackTrace", "[Ljava/lang/StackTraceElement;"));
    record_top_line(jni, trace);
    JNI(DeleteLocalRef, trace);
    JNI(DeleteLocalRef, class);
}

static jobjectArray record_each(JNIEnv *jni, jobjectArray all, void (*record)(JNIEnv *, jobject))
{
    jsize count = all && !JNI(ExceptionCheck) ? JNI(GetArrayLength, all) : 0;
    for (jsize i = 0; i < count; i++) {
        jobject each = JNI(GetObjectArrayElement, all, i);
        record(jni, each);
        JNI(DeleteLocalRef, each);
    }
    return all;
}

static jobjectArray dump_threads(JNIEnv *jni, jclass class, jobjectArray threads)
{
    return record_each(jni, HOTSPOT("JVM_DumpThreads", dump_threads)(jni, class, threads),
                       record_top_line);
}

static jobject get_stack_trace(JNIEnv *jni, jobject thread)
{
    jobject trace = HOTSPOT("JVM_GetStackTrace", get_stack_trace)(jni, thread);
    record_top_line(jni, trace);
    return trace;
}

static jobjectArray (*real_dump_infos)(JNIEnv *, jclass, jlongArray, jboolean, jboolean, jint);
static void (*real_fill_infos)(JNIEnv *, jclass, jlongArray, jint, jobjectArray);

static jobjectArray dump_infos(JNIEnv *jni, jclass class, jlongArray ids, jboolean with_monitors,
                               jboolean with_locks, jint depth)
{
    return record_each(jni, real_dump_infos(jni, class, ids, with_monitors, with_locks, depth),
                       record_line_in_info);
}

static void fill_infos(JNIEnv *jni, jclass class, jlongArray ids, jint depth, jobjectArray infos)
{
    real_fill_infos(jni, class, ids, depth, infos);
    record_each(jni, infos, record_line_in_info);
}

void *stack_traces_find_hook(const char *name, void *real)
{
    if (!real || !tape_has_rules(RULES_WITH_JVM_INTERNALS))
        return NULL;
    if (!strcmp(name, "JVM_DumpThreads"))
        return dump_threads;
    if (!strcmp(name, "JVM_GetStackTrace"))
        return get_stack_trace;
    if (!strcmp(name, "Java_sun_management_ThreadImpl_dumpThreads0")) {
        real_dump_infos = real;
        return dump_infos;
    }
    if (!strcmp(name, "Java_sun_management_ThreadImpl_getThreadInfo1")) {
        real_fill_infos = real;
        return fill_infos;
    }
    return NULL;
}
