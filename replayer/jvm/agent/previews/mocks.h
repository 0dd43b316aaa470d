// An inline mock of Mockito's is an object of the mocked class itself, whose constructor never ran.
// Its fields would pass for an empty map or the year 1970, so a preview must tell it from those.
#pragma once

#include "replayer/jvm/agent/previews/shapes.h"

// Call this before a class is redefined. Only such a class can have inline mocks.
void mocks_note_class(jclass class);

// A spy does not count, since its fields hold its state.
bool mocks_is_inline(JNIEnv *jni, jobject object, const struct shape *shape);
