// Lists the sources of classes, and the jars, that lie below a folder.
#pragma once

#include <jansson.h>
#include <time.h>

struct source_tree {
    char *root;
    json_t *by_name;         // arrays of paths; NULL until the tree is read
    struct timespec read_at; // by the clock that stamps files
};

// Gives the array of the paths of files with that name, or NULL. It reads the tree first, unless it
// has done so after `changed_at`. Hidden folders and node_modules are passed over.
const json_t *source_tree_find(struct source_tree *tree, const char *name,
                               struct timespec changed_at);

void source_tree_free(struct source_tree *tree);
