// Records when the collector clears weak, soft and phantom references, and hands over objects to be
// finalized.
//
// A recording's collector works as it always does. A replay's runs at other times, so it clears
// nothing, and the tape says which references to clear and when.
//
// Which: each reference gets a *serial* as it is made.
//
// When: a collection comes at an allocation, and compilers differ in those. But the program can
// only tell by a *look*, such as Reference.get(). So looks are counted, and the first one after a
// collection makes an event, a *clearing*.
#pragma once

#include "recorder/jvm/agent/jvm.h"

// The class that java.lang.ref.Reference calls.
#define LOOKS_CLASS "java/lang/ref/RepriseLooks"
enum { LOOKS_METHODS = 4, LOOK_FRAMES = 3 }; // at most that many are on a stack

struct look {
    int64_t serials; // how many references have been made
    int64_t number;  // from 1, since the last of those
};

// References with consecutive serials.
struct serial_run {
    int64_t first, count;
};

// references.c. Call the first before the JVM starts, the second in Agent_OnLoad, and the third
// once the JVM has started.
void references_follow(void);
void references_load(jvmtiEventCallbacks *callbacks);
void references_begin(JNIEnv *jni);
void *references_find_hook(const char *name);

// The runs are in rising order. A replay has read them ahead.
void references_put_on_tape(struct look look, const struct serial_run *runs, size_t count);

// Adds a cleared reference to those that the JDK's Reference Handler will take.
void references_add_pending(JNIEnv *jni, jobject reference);

// Lets other threads run while `is_behind` holds, for up to 50 ms.
void references_yield_while(bool (*is_behind)(void));

// Empties HotSpot's own list of cleared references, and counts them. If `marks` is set, it leaves
// each with a `discovered` field that points to itself.
size_t references_take_collected(JNIEnv *jni, bool marks);

// reference_class.c changes java.lang.ref.Reference so that it counts.
extern struct reference_class {
    jclass final_references;
    int final_kind; // their value of HotSpot's ReferenceType
    jfieldID referent, next, discovered;
    size_t next_offset, discovered_offset; // in bytes
} reference_class;

bool reference_class_change(JNIEnv *jni);
int64_t reference_class_count_look(JNIEnv *jni); // gives its number

// From this look on, each one calls references_settle().
void reference_class_set_due(JNIEnv *jni, int64_t look);

// These two are for the collector's thread. The second is false if a Java agent has redefined the
// class, since Reference.get() is then an intrinsic again.
void reference_class_make_due(void);
bool reference_class_counts_all(void);

// Gives the address of the object behind a global or weak handle, which the collector may change.
static inline char *address_in_handle(jobject handle)
{
    enum { TAG_BITS = 3 };
    return *(char *volatile *)((uintptr_t)handle & ~(uintptr_t)TAG_BITS);
}

// Each agent defines the rest. The first says whether its collector may clear a new reference.
bool references_track(JNIEnv *jni, jobject reference, int64_t serial);
void references_start(JNIEnv *jni);

// Makes the clearing that belongs to this look, and says whether there was one.
bool references_settle(JNIEnv *jni, struct look look);

// The Reference Handler waits for a collection here, and gives up the baton.
void references_await(JNIEnv *jni);
