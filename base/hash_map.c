#include "base/hash_map.h"

#include "base/memory.h"

#define uthash_malloc(size) allocate(size)
#include <uthash.h>

struct hash_entry {
    UT_hash_handle hh;
    size_t value;
    char key[];
};

static struct hash_entry *find_entry(const struct hash_map *map, const void *key, size_t size)
{
    struct hash_entry *entry;
    HASH_FIND(hh, map->entries, key, size, entry);
    return entry;
}

size_t *hash_map_find(const struct hash_map *map, const void *key, size_t size)
{
    struct hash_entry *entry = find_entry(map, key, size);
    return entry ? &entry->value : NULL;
}

void hash_map_set(struct hash_map *map, const void *key, size_t size, size_t value)
{
    struct hash_entry *entry = find_entry(map, key, size);
    if (!entry) {
        entry = allocate(sizeof *entry + size);
        memcpy(entry->key, key, size);
        HASH_ADD_KEYPTR(hh, map->entries, entry->key, size, entry);
    }
    entry->value = value;
}

void hash_map_remove(struct hash_map *map, const void *key, size_t size)
{
    struct hash_entry *entry = find_entry(map, key, size);
    if (entry)
        HASH_DEL(map->entries, entry);
    free(entry);
}

void hash_map_free(struct hash_map *map)
{
    struct hash_entry *entry = map->entries;
    HASH_CLEAR(hh, map->entries);
    while (entry) {
        struct hash_entry *next = entry->hh.next;
        free(entry);
        entry = next;
    }
}
