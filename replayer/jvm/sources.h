// Finds the source files of a JVM's classes among those that a recording holds.
#pragma once

#include "replayer/run/recorded_sources.h"

// Says whether the path is that of a source in Java, or in another language of the JVM.
bool jvm_sources_has_extension(const char *path);

// Takes a path from the root of the sources, as a class has it. Gives the recording's own path for
// that file, or NULL.
const char *jvm_sources_find(const struct recorded_sources *recorded, const char *path);

// Does the same for one process, since modules may have different files with the same path.
const char *jvm_sources_find_in(const struct recorded_sources *recorded, int process,
                                const char *path);

// Takes a user's name for a source. Gives a name that its classes match, to be freed, which differs
// if the file is not in the folder of its package. Gives NULL if only other processes had the file.
char *jvm_sources_class_path(const struct recorded_sources *recorded, int process,
                             const char *name);

// Visits each recorded source. The classes of that file give a path that `alias` ends with, and a
// file is visited again if it has another such name.
typedef void jvm_source_visitor(void *context, const char *path, const char *alias);
void jvm_sources_each(const struct recorded_sources *recorded, jvm_source_visitor *visit,
                      void *context);

bool jvm_sources_are_recorded(const struct recorded_sources *recorded);
