// Open addressing with linear probing, at most half full.
#include "recorder/syscalls/map.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 64 };

static size_t home_of(const struct map *map, uintptr_t key)
{
    return (key * 0x9e3779b97f4a7c15U >> 32) & (map->capacity - 1);
}

static struct map_slot *slot_for(const struct map *map, uintptr_t key)
{
    size_t at = home_of(map, key);
    while (map->slots[at].key && map->slots[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->slots[at];
}

void *map_get(const struct map *map, uintptr_t key)
{
    return map->count ? slot_for(map, key)->value : NULL;
}

static void grow_map(struct map *map)
{
    struct map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : FIRST_CAPACITY;
    map->slots = calloc(map->capacity, sizeof *map->slots);
    if (!map->slots)
        abort();
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].key)
            *slot_for(map, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

void map_put(struct map *map, uintptr_t key, void *value)
{
    if (++map->count * 2 > map->capacity)
        grow_map(map);
    *slot_for(map, key) = (struct map_slot){key, value};
}

// Later entries of the same run move up, so that no search stops at the hole.
void *map_take(struct map *map, uintptr_t key)
{
    struct map_slot *slot = map->count ? slot_for(map, key) : NULL;
    if (!slot || !slot->key)
        return NULL;
    void *value = slot->value;
    size_t mask = map->capacity - 1, hole = (size_t)(slot - map->slots);
    for (size_t at = (hole + 1) & mask; map->slots[at].key; at = (at + 1) & mask) {
        if (((at - home_of(map, map->slots[at].key)) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole] = (struct map_slot){0};
    map->count--;
    return value;
}

void map_clear(struct map *map, void (*free_value)(void *))
{
    for (size_t i = 0; free_value && i < map->capacity; i++)
        if (map->slots[i].key)
            free_value(map->slots[i].value);
    free(map->slots);
    *map = (struct map){0};
}
