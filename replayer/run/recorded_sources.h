// The source maps and original sources that a recording holds, by path.
#pragma once

#include "store/reader.h"

#include <jansson.h>

struct recorded_sources {
    struct reader *reader;
    json_t *rows;         // by path, each an array of [process, blob]
    json_t *java_sources; // by file name, each an array of paths
};

bool recorded_sources_open(struct recorded_sources *recorded, struct reader *reader,
                           struct error *error);
void recorded_sources_close(struct recorded_sources *recorded);

// The file as that process saw it. False if there is none, or it is damaged.
bool recorded_sources_read(const struct recorded_sources *recorded, int process, const char *path,
                           struct buffer *content);

// Takes a path from the root of the sources, as a class has it. Gives NULL if there is no such
// file.
const char *recorded_sources_find_java_source(const struct recorded_sources *recorded,
                                              const char *path);
bool recorded_sources_has_java_sources(const struct recorded_sources *recorded);

bool is_java_source(const char *path); // or that of another language of the JVM
