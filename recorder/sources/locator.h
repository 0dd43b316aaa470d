// Turns places in one process's scripts into places in the files that the user wrote.
#pragma once

#include "recorder/sources/mappings.h"
#include "recorder/sources/source_maps.h"
#include "store/recording.h"

struct mapped_script {
    text_list sources; // their URLs
    segment_list segments;
};

// It starts zeroed, but for the first two.
struct locator {
    struct file_source files;
    const char *directory; // what a name that starts with "./" is taken from; or NULL
    json_t *by_name;       // indexes into `scripts`
    ARRAY(struct mapped_script) scripts;
    json_t *sources; // whole paths, by those that classes have
};

// From now on, places in a script of that name go through this map.
void locator_add_map(struct locator *locator, const char *script, const char *map_url);

// From now on, a class's path from the root of the sources stands for that whole one.
void locator_add_source(struct locator *locator, const char *path, const char *whole);

// Gives the file's path, to be freed, and moves `*line` into it. Both numbers count from 1.
char *locator_find(const struct locator *locator, const char *script, int *line, int column);

void locator_free(struct locator *locator);
