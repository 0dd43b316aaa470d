// Keeps the files that a debugger needs and the program never read: source maps, and the sources
// that scripts and classes were compiled from.
#pragma once

#include "recorder/launcher/record.h"
#include "recorder/sources/class_sources.h"
#include "store/writer.h"

#include <jansson.h>

struct source_capture {
    const struct listener *listener; // or NULL
    void *seen;                      // a tree of hashes, of files as they were and of inline maps
    struct class_sources class_sources;
    json_t *found_sources; // paths or nulls, by a class's origin and path
    json_t *usual_sources; // the first that was found, by its path alone
    uint64_t own_bytes, library_bytes;
    uint64_t max_size; // of the recording, or 0
    bool overflowed;   // some of the project's own files were left out
};

// Keeps a script's source map and its sources. A file that cannot be read is left out, so this
// fails only if writing the recording does.
bool capture_script(struct source_capture *capture, struct writer *writer, int process,
                    const char *script, const char *map_url, struct error *error);

// Does the same for a script that does not name its map, and keeps the map's URL too.
bool capture_detached_map(struct source_capture *capture, struct writer *writer, int process,
                          const char *script, const char *map_url, struct error *error);

// Does the same for a class. `*found` is the path of its source, or NULL, and is valid until
// capture_free().
bool capture_class(struct source_capture *capture, struct writer *writer, int process,
                   struct loaded_class class, const char **found, struct error *error);

// Reads a file from the disk without keeping it, as a `struct file_source` does.
bool capture_read_file(void *context, const char *path, struct buffer *content);

void capture_free(struct source_capture *capture);
