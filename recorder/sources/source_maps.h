// Loads a source map, with all that it refers to. The launcher does it with files from the disk,
// which it keeps, and a server does the same with those from the recording.
#pragma once

#include "base/memory.h"

#include <jansson.h>
#include <stdbool.h>

enum { LARGEST_SOURCE = 64 << 20 }; // or map

// Among a recording's files, the URL of the map that a runner had for the script at a path.
#define DETACHED_MAP_NAME "source-map:%s"

struct file_source {
    bool (*read)(void *context, const char *path, struct buffer *content);
    void *context;
};

// The map, which then needs no other file: sources that are files have absolute file: URLs, and
// those that could be read have their content. NULL if there is none, or it is not a source map.
json_t *source_map_load(const char *script_url, const char *map_url, struct file_source files);

// An index map has a part for each of its sections, and any other is its own only part.
size_t source_map_part_count(const json_t *map);
json_t *source_map_part(json_t *map, size_t index);

// The size of the byte order mark that the text starts with, or 0.
size_t byte_order_mark(const void *text, size_t size);
