#include "recorder/node/resolve.h"

#include "recorder/launcher/prologue.h"

#include "base/memory.h"

#include <stdio.h>
#include <string.h>

enum { BUCKETS = 1024 };

static const struct wanted_symbol {
    bool hooked;
    const char *spellings; // each ends with a NUL, and an empty one ends the list
    int since, until;
    bool optional;
} wanted[] = {
#define HOOKED(name, symbol, ...) {true, symbol OR, __VA_ARGS__},
#define USED(name, symbol, ...) {false, symbol OR, __VA_ARGS__},
    NODE_SYMBOLS(HOOKED, USED)
#undef HOOKED
#undef USED
};

static const struct node_layout layouts[] = {NODE_LAYOUTS};

struct symbol_search {
    struct spelling {
        const char *name;
        enum node_symbol symbol;
    } buckets[BUCKETS]; // by open addressing
    const struct node_module *found_in[SYMBOL_COUNT];
    const struct node_module *module;
    struct node_map *map;
};

// This hashes only a name's length and two of its bytes, since Node has a hundred thousand long
// names.
static size_t bucket_of(const char *name)
{
    size_t length = strlen(name);
    return (length * 31 + (uint8_t)name[length / 2] * 7 + (uint8_t)name[length / 3]) % BUCKETS;
}

static void take_symbol(void *context, const char *name, uint64_t address, uint64_t size)
{
    struct symbol_search *search = context;
    if (*name == 'u' && strncmp(name, ICU_CLOCK "_", sizeof ICU_CLOCK) == 0)
        name = ICU_CLOCK;
    for (size_t at = bucket_of(name); search->buckets[at].name; at = (at + 1) % BUCKETS) {
        enum node_symbol symbol = search->buckets[at].symbol;
        if (!search->found_in[symbol] && strcmp(search->buckets[at].name, name) == 0) {
            search->found_in[symbol] = search->module;
            search->map->sites[symbol].offset = address;
            search->map->sites[symbol].size = (uint32_t)size;
        }
    }
}

static void find_symbols(struct symbol_search *search, const struct node_module *modules,
                         size_t count)
{
    for (int symbol = 0; symbol < SYMBOL_COUNT; symbol++) {
        for (const char *name = wanted[symbol].spellings; *name; name += strlen(name) + 1) {
            size_t at = bucket_of(name);
            while (search->buckets[at].name)
                at = (at + 1) % BUCKETS;
            search->buckets[at] = (struct spelling){name, symbol};
        }
    }
    for (size_t i = 0; i < count; i++) {
        search->module = &modules[i];
        elf_file_symbols(modules[i].file, take_symbol, search);
    }
}

static const uint8_t *bytes_of(const struct symbol_search *search, enum node_symbol symbol,
                               size_t size)
{
    const struct node_module *module = search->found_in[symbol];
    return module ? elf_file_at(module->file, search->map->sites[symbol].offset, size) : NULL;
}

static bool choose_layout(const struct symbol_search *search, const char *path,
                          struct node_version *version, struct error *error)
{
    const uint8_t *bytes = bytes_of(search, SYMBOL_node_version, sizeof *version);
    if (!bytes)
        return fail(error,
                    "%s has no symbol table, which reprise needs; use an official build of Node",
                    path);
    memcpy(version, bytes, sizeof *version);
    if (version->major < (uint32_t)layouts->major)
        return fail(error, "%s is Node %u, and reprise needs Node %d or later", path,
                    version->major, layouts->major);
    for (size_t i = 0; i < COUNT_OF(layouts) && (uint32_t)layouts[i].major <= version->major; i++)
        memcpy(&search->map->layout, &layouts[i], sizeof *layouts); // with its padding
    return true;
}

static bool is_needed(const struct wanted_symbol *symbol, int major)
{
    return major >= symbol->since && (!symbol->until || major <= symbol->until);
}

static bool number_module(struct node_map *map, const char *name, uint8_t *number)
{
    for (*number = 1; *number < MAX_NODE_MODULES; ++*number) {
        char *slot = map->modules[*number];
        if (!*slot)
            snprintf(slot, MODULE_NAME_SIZE, "%s", name);
        if (strcmp(slot, name) == 0)
            return true;
    }
    return false;
}

bool node_resolve(const struct node_module *modules, size_t count, struct node_map *map,
                  struct node_version *version, struct error *error)
{
    *map = (struct node_map){0};
    struct symbol_search search = {.map = map};
    find_symbols(&search, modules, count);
    if (!choose_layout(&search, modules->path, version, error))
        return false;

    for (int symbol = 0; symbol < SYMBOL_COUNT; symbol++) {
        const struct node_module *module = search.found_in[symbol];
        struct patch_site *site = &map->sites[symbol];
        if (!is_needed(&wanted[symbol], map->layout.major) ||
            (!module && wanted[symbol].optional)) {
            *site = (struct patch_site){0};
            continue;
        }
        if (!module)
            return fail(error, "%s lacks the symbol %s; use an official build of Node",
                        modules->path, wanted[symbol].spellings);
        if (module != modules && !number_module(map, basename(module->path), &site->module))
            return fail(error, "%s is spread over too many libraries", modules->path);
        const uint8_t *code = bytes_of(&search, symbol, PROLOGUE_BYTES);
        if (wanted[symbol].hooked && !(code && prologue_move(code, PROLOGUE_BYTES, site)))
            return fail(error, "in %s, %s starts with code that reprise cannot hook", module->path,
                        wanted[symbol].spellings);
    }
    const uint8_t *code = bytes_of(&search, SYMBOL_watch_calls, PROLOGUE_BYTES);
    return (code && prologue_first_field_read(code, PROLOGUE_BYTES, &map->layout.isolate_debug)) ||
           fail(error, "in %s, reprise cannot find V8's debugger", modules->path);
}

static bool is_known_layout(const struct node_layout *layout)
{
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        struct node_layout known;
        memcpy(&known, &layouts[i], sizeof known);
        known.isolate_debug = layout->isolate_debug;
        if (memcmp((const char *)&known, (const char *)layout, sizeof known) == 0)
            return true;
    }
    return false;
}

bool node_map_is_sound(const struct node_map *map)
{
    for (int i = 0; i < MAX_NODE_MODULES; i++)
        if (!memchr(map->modules[i], 0, MODULE_NAME_SIZE))
            return false;
    for (const struct patch_site *site = map->sites; site < map->sites + SYMBOL_COUNT; site++)
        if (site->module >= MAX_NODE_MODULES || !prologue_is_sound(site))
            return false;
    return is_known_layout(&map->layout);
}
