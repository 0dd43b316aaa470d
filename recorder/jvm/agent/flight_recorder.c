// Stops the recording when the Flight Recorder starts. HotSpot would write its files off the tape,
// and change classes at times of its own. Events that no recorder takes are harmless.
#include "recorder/jvm/agent/jvm.h"

#include <string.h>

// These are natives of jdk.jfr.internal.JVM. The recorder first makes a folder that is named after
// the pid, unless it has been given one.
static jstring (*real_get_pid)(JNIEnv *, jobject);
static jboolean (*real_create)(JNIEnv *, jobject, jboolean);

static void stop_recording(void)
{
    tape_abandon("it started the Flight Recorder (JFR), which reprise cannot follow");
}

static jstring get_pid(JNIEnv *jni, jobject owner)
{
    stop_recording();
    return real_get_pid(jni, owner);
}

static jboolean create_recorder(JNIEnv *jni, jobject owner, jboolean simulates_failure)
{
    stop_recording();
    return real_create(jni, owner, simulates_failure);
}

void *flight_recorder_find_hook(const char *method_name, void *function)
{
    if (replaying || !is_in_hotspot(function))
        return NULL;
    if (strcmp(method_name, "getPid") == 0) {
        real_get_pid = function;
        return get_pid;
    }
    if (strcmp(method_name, "createJFR") == 0) {
        real_create = function;
        return create_recorder;
    }
    return NULL;
}
