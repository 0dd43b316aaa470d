// A hash map from non-zero words to pointers, for the agents. It starts zeroed, and aborts if
// memory runs out.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct map {
    struct map_slot {
        uintptr_t key;
        void *value;
    } * slots;
    size_t count, capacity;
};

void *map_get(const struct map *map, uintptr_t key);
void map_put(struct map *map, uintptr_t key, void *value); // the key must be new
void *map_take(struct map *map, uintptr_t key);            // NULL if it was not there

// Empties the map and frees its memory. Each value goes to `free_value`, unless that is NULL.
void map_clear(struct map *map, void (*free_value)(void *));
