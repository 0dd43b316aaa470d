// Follows test frameworks, through breakpoints on the methods that call their listeners. No class
// is changed and no Java code is run, so the program cannot tell.
//
// Each call of such a method is an event, so that a test's code lies between two events of its own.
// The tape lists these methods. A replay therefore makes the same events, whichever hooks it has.
#pragma once

#include "recorder/jvm/agent/objects.h"

enum { MOST_HOOK_ARGUMENTS = 4 };

struct hook_call {
    jobject receiver;
    jobject arguments[MOST_HOOK_ARGUMENTS];
};

// A hook applies to each instance method of that name whose signature starts with `parameters`.
// Those must be objects, and the handler gets them as the call's arguments.
struct hook {
    const char *class, *method, *parameters;
    void (*handle)(JNIEnv *jni, const struct hook_call *call);
};

// Each ends with a row of zeros.
extern const struct hook junit4_hooks[], junit_platform_hooks[], testng_hooks[];

// Call this in Agent_OnLoad. A Breakpoint callback that was there is still called.
void hooks_load(jvmtiEventCallbacks *callbacks);

// Call this as the JVM has started. It is an event.
void hooks_begin(JNIEnv *jni);

// Call this for each class that a thread on the tape prepares.
void hooks_note_class(jclass class);

// Call this when a class has been redefined, which clears its breakpoints.
void hooks_note_redefinition(JNIEnv *jni, jclass class);

// Adds more, which make no events. Call it before hooks_make_marks().
void hooks_add(const struct hook *table);

// From now on the hooks make marks. A replay calls this before the program starts, or never.
void hooks_make_marks(JNIEnv *jni);
bool hooks_are_marking(void);

// Only one environment may have breakpoints, and a method's start can have only one. So a debugger
// sets and clears its own through these, which work like JVMTI's.
jvmtiError hooks_set_breakpoint(jmethodID method, jlocation index);
jvmtiError hooks_clear_breakpoint(jmethodID method, jlocation index);

// Hands the breakpoints to the environment of a live debugger, before that asks for them.
// `functions` are HotSpot's own.
void hooks_share_breakpoints(jvmtiEnv *environment, const struct jvmtiInterface_1_ *functions);

// Puts the hooks in front of a Breakpoint callback, which may be NULL.
jvmtiEventBreakpoint hooks_wrap_callback(jvmtiEventBreakpoint callback);
