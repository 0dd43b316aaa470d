// The recording agent's parts of recorder/jvm/jvm.h.
#include "recorder/jvm/jvm.h"
#include "recorder/agent/recording.h"

#include <limits.h>
#include <stdio.h>

// HotSpot would print on the program's output that it tells us of exhausted memory.
const char *const jvm_mode_options[] = {"-Xlog:jvmti=off", NULL};

static void on_exhaustion(jvmtiEnv *environment, JNIEnv *jni, jint flags, const void *reserved,
                          const char *what)
{
    (void)environment, (void)jni, (void)flags, (void)reserved, (void)what;
    static bool has_warned;
    if (!is_java_thread_on_tape() || has_warned)
        return;
    has_warned = true;
    tape_warn("it ran out of memory, which a replay may do elsewhere, or not at all");
}

void jvm_loading(jvmtiEventCallbacks *callbacks)
{
    callbacks->ResourceExhausted = on_exhaustion;
    JVMTI(AddCapabilities, &(jvmtiCapabilities){.can_generate_resource_exhaustion_heap_events = 1});
    JVMTI(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_RESOURCE_EXHAUSTED, NULL);
}

void jvm_initialized(JNIEnv *jni)
{
    (void)jni;
}

void jvm_thread_began(JNIEnv *jni, jthread thread)
{
    (void)jni, (void)thread;
}

void jvm_class_defined(jclass class, const char *origin)
{
    char *file = NULL, *signature = NULL, path[PATH_MAX];
    if (!JVMTI(GetSourceFileName, class, &file) && !strchr(file, '/') &&
        !JVMTI(GetClassSignature, class, &signature, NULL)) {
        const char *slash = strrchr(signature, '/');
        snprintf(path, sizeof path, "%.*s%s", slash ? (int)(slash - signature) : 0, signature + 1,
                 file);
        tell_of_class(origin, path);
    }
    JVMTI(Deallocate, (void *)file);
    JVMTI(Deallocate, (void *)signature);
}

// As it exits, HotSpot waits 300 ms for any thread that is in native code.
void jvm_serve(JNIEnv *jni)
{
    (void)jni;
    jrawMonitorID never;
    JVMTI(CreateRawMonitor, "never", &never);
    JVMTI(RawMonitorEnter, never);
    for (;;)
        JVMTI(RawMonitorWait, never, 0);
}
