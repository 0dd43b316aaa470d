// Decides which of the user's methods have breakpoints.
//
// A method *waits* with one at its start, and is *traced* from its first call on. While the flow
// need not be whole, a method that has used up its budget *rests*: it runs at full speed, and only
// its writes of static fields are seen. If those are too many as well, it is left *free*.
#pragma once

#include "replayer/jvm/agent/flow/code.h"

struct code *arming_find(jmethodID method); // or NULL if it is not the user's
void arming_watch_class(JNIEnv *jni, jclass class);
void arming_forget(jmethodID method);

// Call this at each hit. It starts to trace a waiting method, and lets a hot one rest unless the
// flow must be whole.
void arming_note_hit(JNIEnv *jni, struct code *code, bool is_whole);

// Lets all resting methods wait again, and traces those that a thread is in. Call it at an event,
// from which the hits of their bytecodes are counted.
void arming_wake(JNIEnv *jni);

bool arming_has_gaps(void); // some method rests
