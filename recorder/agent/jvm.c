// The recording agent's parts of recorder/jvm/jvm.h.
#include "recorder/jvm/jvm.h"

#include <unistd.h>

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

void jvm_serve(JNIEnv *jni)
{
    (void)jni;
    for (;;)
        pause();
}
