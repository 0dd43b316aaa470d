// Records Java agents as part of the program. Each is Java code that the JDK's libinstrument starts
// and calls, so a replay loads that library too, and runs the agent again.
#pragma once

#include "recorder/jvm/agent/objects.h"

#define INSTRUMENT_LIBRARY "libinstrument.so"

// loading.c. Call this before the JVM starts.
void java_agents_follow(void);

// environments.c sees who asks for JVMTI. Call this before any agent is loaded.
void java_agents_guard_environments(JavaVM *vm);

// class_lists.c puts a list that JVMTI has given on the tape. A replay replaces it by the recorded
// one.
void java_agents_transfer_classes(jint *count, jclass **classes);

// module_reads.c. Call the first before the JVM starts, and the others when an agent changes a
// class.
void module_reads_follow(void);
void module_reads_note_transformed(JNIEnv *jni, jobject loader, const char *name);
void module_reads_note_redefined(JNIEnv *jni, jclass class);

// perf_data.c gives a stand-in for a native method that is being bound, or NULL.
void *perf_data_bind(jmethodID method, const char *name, void *function);

// Each of reprise's two agents defines these. A redefinition clears the class's breakpoints.
void jvm_redefining_class(jclass class);
void jvm_class_redefined(jclass class);
