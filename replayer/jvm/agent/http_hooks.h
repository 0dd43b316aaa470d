// Reports the requests that the JDK's clients make and its server takes, in a replay that lists
// exchanges. In any other replay these do nothing.
#pragma once

#include "recorder/jvm/agent/jvm.h"

void http_hooks_load(jvmtiEventCallbacks *callbacks); // in Agent_OnLoad
void http_hooks_initialize(JNIEnv *jni);

// `origin` is the URL of the jar or the folder that the class came from.
void http_hooks_note_class(jclass class, const char *origin);
