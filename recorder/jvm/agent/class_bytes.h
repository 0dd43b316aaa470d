// The path that a class's bytes take into HotSpot. Java agents transform them first, and ticks are
// added last, each time that the class is loaded or redefined.
//
// HotSpot shows the bytes to each JVMTI environment in the order in which those were made, so the
// ticks come from the newest. HotSpot also keeps the bytes as they were before, and starts each
// retransformation from those. An agent therefore never sees a tick.
#pragma once

#include "recorder/jvm/agent/jvm.h"

// Call the first in Agent_OnLoad, and the second once the class of ticks is defined.
void class_bytes_load(void);
void class_bytes_follow(void);

// Call this after another JVMTI environment has been made.
void class_bytes_stay_last(void);

// Stands in for JVM_DefineClassWithSource, through which class loaders define their classes.
jclass class_bytes_define(JNIEnv *jni, const char *name, jobject loader, const jbyte *bytes,
                          jsize size, jobject domain, const char *source);
