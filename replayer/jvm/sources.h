// Finds the source files of a JVM's classes among those that a recording holds.
#pragma once

#include "replayer/run/recorded_sources.h"

// Says whether the path is that of a source in Java, or in another language of the JVM.
bool jvm_sources_has_extension(const char *path);

// Takes a path from the root of the sources, as a class has it. Gives the recording's own path for
// that file, or NULL.
const char *jvm_sources_find(const struct recorded_sources *recorded, const char *path);

bool jvm_sources_are_recorded(const struct recorded_sources *recorded);
