// Counts how often each line of the user's code runs, with breakpoints.
#pragma once

#include "replayer/jvm/agent/debugger.h"

// While this is set, coverage gets each breakpoint.
extern bool coverage_is_on;

// See JVM_REQUEST_COUNT.
void coverage_run(JNIEnv *jni, const struct jvm_counting *counting, size_t size);

// These three do nothing unless it is on. Call the first when a class is prepared or redefined.
void coverage_watch_class(jclass class);
void coverage_watch_obsolete(jmethodID method);
void coverage_note_event(uint64_t sequence); // before it becomes the present one

void coverage_note_breakpoint(jmethodID method, jlocation index);
