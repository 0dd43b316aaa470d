// A cache, in the user's cache folder, of results that are slow to compute and the same in every
// run. If there is no such folder, or others can write to it, nothing is found and nothing is kept.
#pragma once

#include "store/schema.h"

// The result's data is NULL if there is no valid entry.
struct bytes cache_map(const char *key);
void cache_unmap(struct bytes entry);

void cache_keep(const char *key, struct bytes entry);
