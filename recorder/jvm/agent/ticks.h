// Preempts Java threads. Their code calls a method at each *tick* (tick_sites.h), which counts
// down. At zero there is a *check*, where a recording may give another thread its turn. A replay
// counts the same ticks, so the tape only has to say at which check that was.
#pragma once

#include "recorder/jvm/agent/jvm.h"

// The JDK's boot classes have a countdown of their own. A debugger or a tool may run them for
// itself, and that must not move the program's count.
enum countdown { COUNTDOWN_OF_PROGRAM, COUNTDOWN_OF_JDK, COUNTDOWNS };

// A *period* is the number of ticks between two checks. It doubles at each, up to this.
enum { LONGEST_PERIOD = 2047 };

enum { TICK_FRAMES = 2 }; // on top of the stack of a thread that is at a check

struct ticks_state {
    int left[COUNTDOWNS], periods[COUNTDOWNS];
    int reserve; // the program's ticks after this period, until there must be an event

    // How many checks there have been since that event.
    int64_t checks[COUNTDOWNS];
    uint64_t event;
};

void ticks_define(JNIEnv *jni);
bool ticks_are_defined(void);
bool ticks_are_dense(void); // as they are with --chaos

// A number that falls with each of the program's ticks, from one event to the next.
int ticks_left(JNIEnv *jni);

// Makes the next ticks checks. Call this where a thread has woken, or has woken another.
void ticks_restart(JNIEnv *jni);

// The ticks between these two do not count.
struct ticks_state ticks_suspend(JNIEnv *jni);
void ticks_resume(JNIEnv *jni, const struct ticks_state *state);

// Gives a copy of a class with its ticks, to be freed, and updates `*size`. Gives NULL if it gets
// none. `name` may be NULL.
uint8_t *ticks_add(const char *name, jobject loader, const uint8_t *bytes, size_t *size);

// ticks_class.c. Call the second before the JVM starts. HotSpot would otherwise ask a class's own
// loader for the class of ticks, which it may refuse.
jclass ticks_class_define(JNIEnv *jni, const char *name);
void ticks_class_bypass_loaders(void);

// jdk_ticks.c. The second adds ticks to the classes that were loaded while the JVM started.
uint8_t *jdk_ticks_add(const char *name, const uint8_t *bytes, size_t *size);
void jdk_ticks_catch_up(JNIEnv *jni);
bool jdk_ticks_may_switch(JNIEnv *jni); // at a tick in the JDK, while recording

// archived_calls.c. Call it before the JVM starts.
void archived_calls_follow(void);

// wake_ups.c. `name` is that of the native method, if it is known yet.
void wake_ups_on_bind(const char *name, void *function, void **replacement);
