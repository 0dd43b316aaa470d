// Finds the source that a class was compiled from. A class file has only the name of its source, so
// this looks through the module that the class came from, and then through the whole project.
#pragma once

#include "base/hash_map.h"
#include "base/memory.h"

struct loaded_class {
    const char *directory; // where its JVM was started
    const char *origin;    // the URL of its folder or jar
    const char *path;      // its package as folders, and then the name of its source
};

// It starts zeroed, and remembers what it has read of the disk.
struct class_sources {
    ARRAY(struct class_origin *) origins;
    struct hash_map origins_by_url;
    ARRAY(struct source_tree *) trees;
};

// Gives the source's path, to be freed; or NULL, as for the class of a library.
char *class_sources_find(struct class_sources *sources, struct loaded_class class);

void class_sources_free(struct class_sources *sources);
