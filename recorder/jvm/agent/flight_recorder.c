// Stops the recording when the Flight Recorder starts. HotSpot would write its files off the tape,
// and change classes at times of its own. Events that no recorder takes are harmless.
#include "recorder/jvm/agent/jvm.h"

#include <string.h>

static jboolean (*real_create)(JNIEnv *, jobject, jboolean);

static jboolean create_recorder(JNIEnv *jni, jobject owner, jboolean simulates_failure)
{
    tape_abandon("it started the Flight Recorder (JFR), which reprise cannot follow");
    return real_create(jni, owner, simulates_failure);
}

void *flight_recorder_find_hook(const char *method_name, void *function)
{
    if (replaying || strcmp(method_name, "createJFR") != 0 || !is_in_hotspot(function))
        return NULL;
    real_create = function;
    return create_recorder;
}
