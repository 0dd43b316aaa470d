// Reports the sends of all threads (replayer/queries/sends.h). While it is on, it gets each
// breakpoint.
#pragma once

#include "replayer/agent/sends.h"
#include "replayer/jvm/agent/debugger.h"

void jvm_sends_start(JNIEnv *jni, const void *data, size_t size); // of JVM_REQUEST_SENDS
void jvm_sends_watch_class(JNIEnv *jni, jclass class);
void jvm_sends_note_breakpoint(JNIEnv *jni, jthread thread, jmethodID method,
                               struct jvm_point point);
