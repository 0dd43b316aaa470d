// Records what a program learns through JMX.
#pragma once

#include "recorder/jvm/agent/jvm.h"

// management.c records readings. Call the first before the JVM starts. The second gives what stands
// in for the native method `real`, or NULL.
void management_follow(void);
void *management_find_hook(const char *name, void *real);

// notifications.c tells listeners of collections, and of memory pools that are nearly full.
void *notifications_find_hook(const char *name);
void notifications_note_collection(bool was_asked_for); // on the collector's thread
void notifications_catch_up(void);                      // after System.gc()
