// The source maps and original sources that a recording holds, by path.
#pragma once

#include "base/hash_map.h"
#include "store/reader.h"

struct recorded_sources {
    struct reader *reader;
    struct recorded_file *by_path;                 // a hash table
    struct recorded_group *by_name, *by_extension; // two more
    struct hash_map by_class; // indexes of the run's facts, by process and the path of a class
};

// The caller closes it even if this fails.
bool recorded_sources_open(struct recorded_sources *recorded, struct reader *reader,
                           struct error *error);
void recorded_sources_close(struct recorded_sources *recorded);

// Reads the file as that process saw it. Returns false if there is no such file, or it is damaged.
bool recorded_sources_read(const struct recorded_sources *recorded, int process, const char *path,
                           struct buffer *content);

// Gives the file that the recorder found for the classes with that path, as in "shop/Till.kt", or
// NULL. Modules may each have their own, so it depends on the process. With 0 it gives the first.
const char *recorded_sources_of_class(const struct recorded_sources *recorded, int process,
                                      const char *class_path);

// Gives the shortest path that ends with a slash and `tail`, or NULL.
const char *recorded_sources_find_by_tail(const struct recorded_sources *recorded,
                                          const char *tail);

void recorded_sources_each(const struct recorded_sources *recorded,
                           void (*visit)(void *context, const char *path), void *context);

// Says whether any file has that extension, such as ".java".
bool recorded_sources_has_extension(const struct recorded_sources *recorded, const char *extension);
