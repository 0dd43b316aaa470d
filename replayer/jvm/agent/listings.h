// Lists the changes of a value (watchpoints/listing.c), and the exceptions that meet the user's
// code (throws.c). Each function does nothing unless its listing has been started.
#pragma once

#include "replayer/jvm/agent/debugger.h"
#include "replayer/jvm/listings.h"

void changes_start_listing(JNIEnv *jni, const struct jvm_change_listing *listing, size_t size);
void changes_watch_class(jclass class);
void changes_note_breakpoint(JNIEnv *jni, jthread thread, jvmtiFrameInfo place,
                             struct jvm_point point);
void changes_note_throw(jthread thread, jmethodID catcher);
void changes_note_event(void);
void changes_flush(JNIEnv *jni);

// Says whether it has taken the object, which the watchpoints then leave alone.
bool changes_take_object(JNIEnv *jni, jobject object, const struct jvm_slot *slot, bool is_new);

void throws_start(const char *files, size_t size);
bool throws_are_listed(void);
void throws_note(JNIEnv *jni, jthread thread, jthrowable thrown, jmethodID catcher,
                 struct jvm_point point);

// Gives how many frames an exception leaves on its way to `catcher`, which may be NULL.
int throws_frames_left(const jvmtiFrameInfo *frames, int count, jmethodID catcher);
