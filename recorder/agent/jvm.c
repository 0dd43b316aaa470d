// The recording agent's parts of recorder/jvm/jvm.h.
#include "recorder/jvm/jvm.h"

const char *const jvm_mode_options[] = {NULL};

void jvm_loading(jvmtiEventCallbacks *callbacks)
{
    (void)callbacks;
}

void jvm_initialized(JNIEnv *jni)
{
    (void)jni;
}

void jvm_thread_began(JNIEnv *jni, jthread thread)
{
    (void)jni, (void)thread;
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
