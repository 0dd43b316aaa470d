// Records the counters that a JVM publishes in /tmp/hsperfdata_USER. A program reads them before it
// attaches to a JVM, and HotSpot maps them off the tape. A replay gets them as they were then.
#include "recorder/jvm/agent/java_agents/java_agents.h"

#include <sys/mman.h>

// The parameters differ between JDKs, and none has more.
static jobject (*real_attach)(JNIEnv *, jobject, long, long, long);

// HotSpot unmaps them when the buffer has been collected.
static jobject copy_to_buffer(JNIEnv *jni, const void *bytes, size_t size)
{
    long copy = kernel_call(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (kernel_failed(copy))
        abort();
    return JNI(NewDirectByteBuffer, memcpy((void *)copy, bytes, size), (jlong)size);
}

// The attach API reads only counters that never change.
static bool is_called_for_attach_api(JNIEnv *jni)
{
    enum { MOST_FRAMES = 32 };
    jvmtiFrameInfo frames[MOST_FRAMES];
    jint count = 0;
    bool is_found = false;
    JVMTI(GetStackTrace, NULL, 0, MOST_FRAMES, frames, &count);
    for (jint i = 0; i < count && !is_found; i++) {
        jclass class = NULL;
        is_found = !JVMTI(GetMethodDeclaringClass, frames[i].method, &class) &&
                   is_class(class, "Lsun/tools/attach/HotSpotAttachProvider;");
        JNI(DeleteLocalRef, class);
    }
    return is_found;
}

static jobject attach(JNIEnv *jni, jobject perf, long first, long second, long third)
{
    if (!is_java_thread_on_tape())
        return real_attach(jni, perf, first, second, third);
    jobject buffer = replaying ? NULL : real_attach(jni, perf, first, second, third);
    jthrowable thrown = JNI(ExceptionOccurred);
    JNI(ExceptionClear);
    OWNED char *signature = NULL;
    if (thrown)
        JVMTI(GetClassSignature, JNI(GetObjectClass, thrown), &signature, NULL);
    FREED char *given_message = TEXT_FIELD(thrown, "detailMessage");
    const void *bytes = buffer ? JNI(GetDirectBufferAddress, buffer) : NULL;
    size_t size = buffer ? (size_t)JNI(GetDirectBufferCapacity, buffer) : 0;
    if (buffer && !is_called_for_attach_api(jni))
        tape_warn_soon(WARN_OF_COUNTERS);

    tape_begin(EVENT_JAVA_AGENT);
    const char *error = tape_text(signature), *message = tape_text(given_message);
    bytes = tape_view(bytes, &size);
    tape_end();

    if (!error)
        return replaying && size ? copy_to_buffer(jni, bytes, size) : buffer;
    FREED char *name = format("%.*s", (int)strcspn(error + 1, ";"), error + 1);
    jclass class = JNI(FindClass, name);
    if (class)
        JNI(ThrowNew, class, message);
    return NULL;
}

void *perf_data_bind(jmethodID method, const char *name, void *function)
{
    jclass class;
    if ((strcmp(name, "attach") != 0 && strcmp(name, "attach0") != 0) ||
        !tape_has_rules(RULES_WITH_JAVA_AGENTS) || JVMTI(GetMethodDeclaringClass, method, &class) ||
        !is_class(class, "Ljdk/internal/perf/Perf;"))
        return NULL;
    real_attach = function;
    return attach;
}
