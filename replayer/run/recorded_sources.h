// The source maps and original sources that a recording holds, by path.
#pragma once

#include "store/reader.h"

#include <jansson.h>

struct shelf {
    struct reader *reader;
    json_t *rows;         // by path, each an array of [process, blob]
    json_t *java_sources; // by file name, each an array of paths
};

bool shelf_open(struct shelf *shelf, struct reader *reader, struct error *error);
void shelf_close(struct shelf *shelf);

// The file as that process saw it. False if there is none, or it is damaged.
bool shelf_read(const struct shelf *shelf, int process, const char *path, struct buffer *content);

// Takes a path from the root of the sources, as a class has it. Gives NULL if there is no such
// file.
const char *shelf_find_java_source(const struct shelf *shelf, const char *path);
bool shelf_has_java_sources(const struct shelf *shelf);

bool is_java_source(const char *path); // or that of another language of the JVM
