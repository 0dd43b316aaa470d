// Follows HotSpot's Attach Listener, the thread that serves tools such as jstack and jcmd.
//
// HotSpot would make it when the first tool comes, which the program could notice. So both modes
// start it with the JVM. Most commands only look at the JVM, and run off the tape, so they work
// even while no thread gives way. One that runs Java code is an event, and a replay runs it again.
#pragma once

#include "recorder/jvm/agent/jvm.h"

// Call this before the JVM starts.
void attach_listener_follow(void);

// Takes a thread that HotSpot has just started for itself. If that is the listener, this gives its
// id on the tape, and otherwise 0.
int attach_listener_claim(JNIEnv *jni, jthread thread);

// An unrecorded JVM has no listener until a tool attaches, so the program's lists and counts of
// threads leave it out. The second stands in for JVM_GetAllThreads.
bool attach_listener_is_alive(void);
jobjectArray attach_listener_list_others(JNIEnv *jni, jclass caller);
