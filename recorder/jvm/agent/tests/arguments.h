// Reads the arguments of a method that has come to a breakpoint at its start.
#pragma once

#include "recorder/jvm/agent/tests/hooks.h"

struct argument_reader {
    jmethodID method;
    int count;       // without the receiver
    int local_count; // of the method
    enum { FRAME_UNTRIED, FRAME_KNOWN, FRAME_UNKNOWN } layout;
};

// `parameters` is as a hook's.
struct argument_reader arguments_prepare(jmethodID method, const char *parameters);

// `callback` is the frame of the function that JVMTI has called.
bool arguments_read(JNIEnv *jni, struct argument_reader *reader, void *const *callback,
                    struct hook_call *call);

// Reads one argument, in a callback for the method's entry or its first bytecode. JVMTI refuses a
// variable whose scope starts later, as it does when an agent has put code in front.
bool arguments_read_one(JNIEnv *jni, jmethodID method, int slot, char type, jvalue *value);
