// Records the stack traces of other threads. A thread that waits to enter a monitor is on that line
// in compiled code, but on the next line in the interpreter. So the line of the innermost frame
// goes on the tape. A thread that has lost its turn is in the frames of a tick, which are left out.
#include "recorder/jvm/agent/references.h"
#include "recorder/jvm/agent/ticks.h"

#include <string.h>
#include <sys/param.h>

// HotSpot's own threads, which differ between the modes, have no frames or wait in a native method.
static void record_top_line(JNIEnv *jni, jobject trace)
{
    if (!JNI(GetArrayLength, trace))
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

static jfieldID field_of(JNIEnv *jni, jobject object, const char *name, const char *type)
{
    return JNI(GetFieldID, JNI(GetObjectClass, object), name, type);
}

static bool is_ours(JNIEnv *jni, jobject frame)
{
    jstring class =
        JNI(GetObjectField, frame, field_of(jni, frame, "declaringClass", "Ljava/lang/String;"));
    const char *name = class ? JNI(GetStringUTFChars, class, NULL) : NULL;
    if (!name)
        return false;
    bool is_ours = !strncmp(name, "java.lang.RepriseTicks", strlen("java.lang.RepriseTicks")) ||
                   !strcmp(name, "java.lang.ref.RepriseLooks");
    JNI(ReleaseStringUTFChars, class, name);
    return is_ours;
}

static jsize count_our_frames(JNIEnv *jni, jobjectArray trace)
{
    jsize count = 0;
    while (tape_has_rules(RULES_WITH_INLINE_TICKS) && count < JNI(GetArrayLength, trace) &&
           is_ours(jni, JNI(GetObjectArrayElement, trace, count)))
        count++;
    return count;
}

// Gives the array itself if all of it is wanted, or if there is no memory for a copy.
static jobjectArray slice(JNIEnv *jni, jobjectArray array, jsize first, jsize count)
{
    if (count == JNI(GetArrayLength, array))
        return array;
    jclass class = JNI(GetObjectClass, JNI(GetObjectArrayElement, array, 0));
    jobjectArray part = JNI(NewObjectArray, count, class, NULL);
    JNI(ExceptionClear);
    for (jsize i = 0; part && i < count; i++) {
        jobject element = JNI(GetObjectArrayElement, array, first + i);
        JNI(SetObjectArrayElement, part, i, element);
        JNI(DeleteLocalRef, element);
    }
    return part ?: array;
}

// A negative `depth` is no limit.
static jobjectArray mend_trace(JNIEnv *jni, jobjectArray trace, jint depth)
{
    jsize ours = count_our_frames(jni, trace), count = JNI(GetArrayLength, trace) - ours;
    trace = slice(jni, trace, ours, depth < 0 ? count : MIN(count, depth));
    record_top_line(jni, trace);
    return trace;
}

// Each monitor has the number of the frame that locked it, or -1.
static void renumber_monitors(JNIEnv *jni, jobject info, jsize ours, jint depth)
{
    jfieldID field = field_of(jni, info, "lockedMonitors", "[Ljava/lang/management/MonitorInfo;");
    jobjectArray monitors = JNI(GetObjectField, info, field);
    jsize kept = 0;
    for (jsize i = 0; i < JNI(GetArrayLength, monitors); i++) {
        jobject monitor = JNI(GetObjectArrayElement, monitors, i);
        jfieldID number = field_of(jni, monitor, "stackDepth", "I");
        jint frame = JNI(GetIntField, monitor, number);
        JNI(SetIntField, monitor, number, MAX(frame - ours, -1));
        if (depth < 0 || frame - ours < depth)
            JNI(SetObjectArrayElement, monitors, kept++, monitor);
    }
    JNI(SetObjectField, info, field, slice(jni, monitors, 0, kept));
}

static jobject mend_info(JNIEnv *jni, jobject info, jint depth)
{
    jfieldID field = field_of(jni, info, "stackTrace", "[Ljava/lang/StackTraceElement;");
    jobjectArray trace = JNI(GetObjectField, info, field);
    jsize ours = count_our_frames(jni, trace);
    if (ours)
        JNI(SetBooleanField, info, field_of(jni, info, "inNative", "Z"), false);
    renumber_monitors(jni, info, ours, depth);
    JNI(SetObjectField, info, field, mend_trace(jni, trace, depth));
    return info;
}

static jobjectArray mend_each(JNIEnv *jni, jobjectArray all,
                              jobject (*mend)(JNIEnv *, jobject, jint), jint depth)
{
    enum { LOCAL_REFERENCES = 64 };
    jsize count = all && !JNI(ExceptionCheck) ? JNI(GetArrayLength, all) : 0;
    for (jsize i = 0; i < count && JNI(PushLocalFrame, LOCAL_REFERENCES) == JNI_OK; i++) {
        jobject each = JNI(GetObjectArrayElement, all, i);
        if (each)
            JNI(SetObjectArrayElement, all, i, mend(jni, each, depth));
        JNI(PopLocalFrame, NULL);
    }
    return all;
}

static jobjectArray dump_threads(JNIEnv *jni, jclass class, jobjectArray threads)
{
    return mend_each(jni, HOTSPOT("JVM_DumpThreads", dump_threads)(jni, class, threads), mend_trace,
                     -1);
}

static jobject get_stack_trace(JNIEnv *jni, jobject thread)
{
    jobject trace = HOTSPOT("JVM_GetStackTrace", get_stack_trace)(jni, thread);
    return trace ? mend_trace(jni, trace, -1) : NULL;
}

static jint with_our_frames(jint depth)
{
    const jint ours = MAX((int)TICK_FRAMES, (int)LOOK_FRAMES);
    bool has_limit = depth > 0 && depth <= INT32_MAX - ours;
    return has_limit && tape_has_rules(RULES_WITH_INLINE_TICKS) ? depth + ours : depth;
}

static jobjectArray (*real_dump_infos)(JNIEnv *, jclass, jlongArray, jboolean, jboolean, jint);
static void (*real_fill_infos)(JNIEnv *, jclass, jlongArray, jint, jobjectArray);

static jobjectArray dump_infos(JNIEnv *jni, jclass class, jlongArray ids, jboolean with_monitors,
                               jboolean with_locks, jint depth)
{
    jobjectArray infos =
        real_dump_infos(jni, class, ids, with_monitors, with_locks, with_our_frames(depth));
    return mend_each(jni, infos, mend_info, depth);
}

static void fill_infos(JNIEnv *jni, jclass class, jlongArray ids, jint depth, jobjectArray infos)
{
    real_fill_infos(jni, class, ids, with_our_frames(depth), infos);
    mend_each(jni, infos, mend_info, depth);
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
