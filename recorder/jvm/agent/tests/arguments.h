// Reads the arguments of a method that has come to a breakpoint at its start.
#pragma once

#include "recorder/jvm/agent/tests/hooks.h"

struct argument_reader {
    int count;       // without the receiver
    int local_count; // of the method
    enum { FRAME_UNTRIED, FRAME_KNOWN, FRAME_UNKNOWN } layout;
};

// `parameters` is as a hook's.
struct argument_reader arguments_prepare(jmethodID method, const char *parameters);

// `callback` is the frame of the function that JVMTI has called.
bool arguments_read(JNIEnv *jni, struct argument_reader *reader, void *const *callback,
                    struct hook_call *call);
