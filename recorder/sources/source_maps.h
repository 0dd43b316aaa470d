// Loads a source map, with all that it refers to. The launcher reads those files from the disk and
// keeps them, and a server later reads them from the recording.
#pragma once

#include "base/memory.h"

#include <jansson.h>
#include <stdbool.h>

enum { LARGEST_SOURCE = 64 << 20 }; // or map

// The name of the file in a recording that holds the URL of a script's detached map, which is one
// that only the test runner knew.
#define DETACHED_MAP_NAME "source-map:%s"

struct file_source {
    bool (*read)(void *context, const char *path, struct buffer *content);
    void *context;
};

// Gives a map that needs no other file: sources that are files have absolute file: URLs, and those
// that could be read have their content. Gives NULL if there is no valid map.
json_t *source_map_load(const char *script_url, const char *map_url, struct file_source files);

// An index map has a part for each of its sections, and any other is its own only part.
size_t source_map_part_count(const json_t *map);
json_t *source_map_part(json_t *map, size_t index);

// Gives a file's content as a JSON string. As in Node, what is not UTF-8 becomes U+FFFD.
json_t *source_text_of(const struct buffer *content);

// The size of the byte order mark that the text starts with, or 0.
size_t byte_order_mark(const void *text, size_t size);
