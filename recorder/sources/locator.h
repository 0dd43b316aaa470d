// Turns locations in one process's scripts and classes into locations in the files that the user
// wrote.
#pragma once

#include "recorder/sources/mappings.h"
#include "recorder/sources/source_maps.h"
#include "store/recording.h"

struct mapped_script {
    text_list sources; // their URLs
    segment_list segments;
};

// The caller sets the first two fields, and zeroes the rest.
struct locator {
    struct file_source files;
    const char *directory; // the base of a name that starts with "./"; or NULL
    json_t *by_name;       // indexes into `scripts`
    ARRAY(struct mapped_script) scripts;
    json_t *sources; // absolute paths, by the paths that classes have
};

// From now on, locations in a script of that name go through this map.
void locator_add_map(struct locator *locator, const char *script, const char *map_url);

// From now on, `path`, which starts at the root of the sources, stands for the file at `whole`.
void locator_add_source(struct locator *locator, const char *path, const char *whole);

// Gives the original file's path, to be freed, and changes `*line` to the line in it. Lines and
// columns count from 1.
char *locator_find(const struct locator *locator, const char *script, int *line, int column);

void locator_free(struct locator *locator);
