// Keeps the keys that are watched, and sets the breakpoints and JVMTI's events that they need.
#pragma once

#include "replayer/jvm/agent/debugger.h"

void watched_keys_add(JNIEnv *jni, const uint64_t *keys, size_t count);
void watched_keys_forget(void); // but its caller clears the breakpoints

void watched_keys_bind_class(jclass class); // as it has been prepared
void watched_keys_bind_again(jclass redefined);

// The first asks for this very key. The others also take a key that stands for all of its kind.
bool watched_keys_include(uint64_t key);
bool watched_keys_match(uint64_t key);
bool watched_keys_match_method(uint64_t key, jmethodID method); // of an entry or an exit
