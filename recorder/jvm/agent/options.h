// Chooses the options that HotSpot starts with.
#pragma once

#include <jni.h>
#include <stdbool.h>

// Fills in `chosen`, whose array of options the caller frees. If the user's options cannot be
// followed, it abandons the tape and gives false, and the JVM is to start as it was asked to.
bool options_choose(const JavaVMInitArgs *given, JavaVMInitArgs *chosen);
void options_turn_off_verification(JavaVMInitArgs *chosen);

// Gives what JVM_GetVmArguments() would without our changes. A program may start another JVM with
// these. It gives NULL, with an exception pending, if the heap is full.
jobjectArray options_list_for_program(JNIEnv *jni);
