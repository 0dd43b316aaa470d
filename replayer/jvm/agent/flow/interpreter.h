// Reads the frame of HotSpot's interpreter that is at a breakpoint. JVMTI does not show the operand
// stack, and stops all threads to read a variable.
#pragma once

#include "replayer/jvm/agent/debugger.h"

// Both the variables and the operand stack grow towards lower addresses.
struct interpreter_frame {
    const intptr_t *address, *caller;
    const intptr_t *variables, *stack; // the first slot of each
    int depth;                         // of the stack, in slots
};

// Gives false if this JVM does not tell where its frames are.
bool interpreter_prepare(JNIEnv *jni);

// Call this in the callback of a breakpoint.
struct interpreter_frame interpreter_frame(JNIEnv *jni);

// Takes the first of a value's slots. A reference is valid until the callback returns.
jvalue interpreter_read(JNIEnv *jni, const intptr_t *slot, char type);

// Objects have moved only if this number has changed.
unsigned interpreter_collections(void);

static inline int slots_of(char type)
{
    return type == 'J' || type == 'D' ? 2 : type && type != 'V';
}
