// Sets breakpoints as HotSpot does, but without JVMTI. For each one, that stops all threads and
// searches all compiled code and all other breakpoints, and a flow needs tens of thousands.
//
// A breakpoint is an opcode in the method's code, and a node in its class's list that has the
// opcode which was there. No compiler takes or inlines a method whose count of them is not 0. A hit
// comes through JVMTI as any other does.
#pragma once

#include "replayer/jvm/agent/debugger.h"

struct patches; // of one method

// If this JVM does not tell where all that is, the functions below use JVMTI after all.
void patches_prepare(void);

// Call the first for a class that the JVM has just prepared or redefined.
struct patched_class *patches_open_class(JNIEnv *jni, jclass class, jmethodID any_method);
struct patches *patches_open(struct patched_class *class, jmethodID method);

// Replaces the method's breakpoints with these. Compiled code does not have them.
void patches_set(struct patches *patches, const int *indexes, int count);

// Has the JVM throw away all compiled code that contains the method, which is slow. The method must
// have no breakpoint at its start.
void patches_decompile(const struct patches *patches);

// The JVM searches the list at each hit. This puts the method's nodes first.
void patches_favour(struct patches *patches);
