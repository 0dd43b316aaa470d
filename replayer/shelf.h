// The source maps and original sources that a recording holds, by path.
#pragma once

#include "store/reader.h"

#include <jansson.h>

struct shelf {
    struct reader *reader;
    json_t *rows; // by path, each an array of [process, blob]
};

bool shelf_open(struct shelf *shelf, struct reader *reader, struct error *error);
void shelf_close(struct shelf *shelf);

// The file as that process saw it. False if there is none, or it is damaged.
bool shelf_read(const struct shelf *shelf, int process, const char *path, struct buffer *content);

bool is_java_source(const char *path); // or that of another language of the JVM
