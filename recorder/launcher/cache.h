// What takes long to work out and is the same in every run, kept in the user's cache folder. Where
// there is none, or it cannot be trusted, nothing is found and nothing is kept.
#pragma once

#include "store/schema.h"

// Its data is NULL if there is no sound entry.
struct bytes cache_map(const char *key);
void cache_unmap(struct bytes entry);

void cache_keep(const char *key, struct bytes entry);
