// Finds the changes of a *slot*, which is a field or an element of one object.
//
// JVMTI tells only of the writes that `putfield` makes. So the slot's page of memory is made
// read-only instead, and then no writer goes unseen: compiled code, HotSpot or a native library.
// replayer/jvm/search/changes.c says how a search uses these parts.
#pragma once

#include "replayer/jvm/agent/debugger.h"

// This environment has tags and events of its own.
extern jvmtiEnv *watch_jvmti;
#define WATCH_JVMTI(function, ...) (*watch_jvmti)->function(watch_jvmti __VA_OPT__(, ) __VA_ARGS__)

// numbering.c finds one object in two copies of a process.
void numbering_start(JNIEnv *jni, const struct jvm_slot *wanted);
void numbering_extend(JNIEnv *jni, uint64_t until); // to those that are made before that event
void numbering_follow(JNIEnv *jni, uint64_t number);
jlong numbering_number_of(JNIEnv *jni, jobject object); // or 0
void numbering_on_allocation(jvmtiEnv *environment, JNIEnv *jni, jthread thread, jobject object,
                             jclass class, jlong size);

// changes.c is told of the object as soon as it exists.
void changes_note_object(JNIEnv *jni, jobject object, const struct jvm_slot *slot, bool is_new);

// trap.c calls `on_change` whenever it finds another value in the slot, maybe in a signal handler.
void trap_aim(jweak object, const struct jvm_slot *slot, void (*on_change)(void));
void trap_compare(void);

// While the trap is set, it compares after each write to the page.
void trap_set(void);
void trap_lift(void);

// After this many more writes to the page, the trap lifts itself and `trap_has_given_up` is set.
extern int64_t trap_patience;
extern bool trap_has_given_up;

void trap_on_collection_start(jvmtiEnv *environment);
void trap_on_collection_finish(jvmtiEnv *environment);
