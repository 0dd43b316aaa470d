// A map from keys of any bytes to numbers, such as indexes into an array. It also serves as a set.
// It copies the keys. To look up structs of your own in place, use uthash directly.
#pragma once

#include <stddef.h>

// It starts zeroed.
struct hash_map {
    struct hash_entry *entries;
};

// Returns the key's value, which may be changed, or NULL if the key is not in the map.
size_t *hash_map_find(const struct hash_map *map, const void *key, size_t size);

// Adds the key, or replaces its value.
void hash_map_set(struct hash_map *map, const void *key, size_t size, size_t value);

// Does nothing if the key is not in the map.
void hash_map_remove(struct hash_map *map, const void *key, size_t size);

// Leaves the map empty.
void hash_map_free(struct hash_map *map);
