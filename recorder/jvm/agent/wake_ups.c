// Restarts the ticks where a thread wakes, or wakes another. Threads are likeliest to race just
// after that, and the new work may have far slower ticks than the last.
#include "recorder/jvm/agent/ticks.h"

#include <string.h>

static void (*real_park)(JNIEnv *, jobject, jboolean, jlong);
static void (*real_unpark)(JNIEnv *, jobject, jobject);

static void park_thread(JNIEnv *jni, jobject unsafe, jboolean is_absolute, jlong time)
{
    real_park(jni, unsafe, is_absolute, time);
    ticks_restart(jni);
}

static void unpark_thread(JNIEnv *jni, jobject unsafe, jobject thread)
{
    real_unpark(jni, unsafe, thread);
    ticks_restart(jni);
}

static void await_notification(JNIEnv *jni, jobject object, jlong time)
{
    HOTSPOT("JVM_MonitorWait", await_notification)(jni, object, time);
    ticks_restart(jni);
}

// Unsafe is the first class to bind `park` and `unpark`.
void wake_ups_on_bind(const char *name, void *function, void **replacement)
{
    if (function == (void *)HOTSPOT("JVM_MonitorWait", await_notification)) {
        *replacement = await_notification;
    } else if (name && !real_park && !strcmp(name, "park")) {
        real_park = function;
        *replacement = park_thread;
    } else if (name && !real_unpark && !strcmp(name, "unpark")) {
        real_unpark = function;
        *replacement = unpark_thread;
    }
}
