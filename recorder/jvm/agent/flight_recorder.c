// Stops the recording when the Flight Recorder starts. HotSpot would write its files off the tape,
// and change classes at times of its own. Events that no recorder takes are harmless.
#include "recorder/jvm/agent/jvm.h"

#include <stdio.h>
#include <string.h>

// These are natives of jdk.jfr.internal.JVM.
static jboolean (*real_create)(JNIEnv *, jobject, jboolean);

// The recorder's folder is named after the pid. So, on JDK 17, is a class that is made for each
// type of event, even if no recorder ever starts.
static jstring get_pid(JNIEnv *jni)
{
    char text[sizeof "-9223372036854775808"];
    snprintf(text, sizeof text, "%ld",
             natives_record_number(replaying ? 0 : kernel_call(SYS_getpid)));
    return JNI(NewStringUTF, text);
}

static jboolean create_recorder(JNIEnv *jni, jobject owner, jboolean simulates_failure)
{
    tape_abandon("it started the Flight Recorder (JFR), which reprise cannot follow");
    return real_create(jni, owner, simulates_failure);
}

// JMX lists the types of event without a recorder. The id of a type depends on how many classes
// HotSpot had made before. There is a getTypeId() for a class, and another for a name.
static jlong (*real_get_type_id[2])(JNIEnv *, jobject, jobject);

static jlong get_first_type_id(JNIEnv *jni, jobject owner, jobject type)
{
    return natives_record_number(real_get_type_id[0](jni, owner, type));
}

static jlong get_second_type_id(JNIEnv *jni, jobject owner, jobject type)
{
    return natives_record_number(real_get_type_id[1](jni, owner, type));
}

static void *hook_type_id(void *function)
{
    bool is_second = real_get_type_id[0] && real_get_type_id[0] != function;
    real_get_type_id[is_second] = function;
    return is_second ? get_second_type_id : get_first_type_id;
}

void *flight_recorder_find_hook(const char *method_name, void *function)
{
    if (!strcmp(method_name, "getTypeId") && is_in_hotspot(function) &&
        tape_has_rules(RULES_WITH_JMX))
        return hook_type_id(function);
    if (!strcmp(method_name, "getPid") && is_in_hotspot(function) && tape_has_rules(RULES_WITH_JMX))
        return get_pid;
    if (replaying || !is_in_hotspot(function))
        return NULL;
    if (strcmp(method_name, "createJFR") == 0) {
        real_create = function;
        return create_recorder;
    }
    return NULL;
}
