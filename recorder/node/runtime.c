#include "recorder/node/runtime.h"

#include "recorder/handshake.h"
#include "recorder/launcher/cache.h"
#include "recorder/node/resolve.h"
#include "recorder/syscalls/kinds.h"

#include <stdlib.h>

_Static_assert(sizeof(struct node_map) <= AGENT_SYMBOLS_SIZE, "the map must fit in the handshake");

// Node has a hundred thousand symbols, so the result of the search is kept in the user's cache.
struct resolution {
    struct node_map map;
    struct node_version version;
};

static const struct module *find_engine(const struct process *process)
{
    return process->modules.items;
}

// The result depends on the builds of reprise, Node and its libraries, and on whether they were
// stripped or patched. Gives NULL if one of them has no build ID.
static char *cache_key(const struct recorder_build *build)
{
    struct elf_file own;
    struct error unreadable; // then nothing is cached
    if (!elf_file_open(&own, "/proc/self/exe", &unreadable))
        return NULL;
    char *own_id = elf_file_build_id(&own);
    elf_file_close(&own);
    char *key = format_text("symbols %s %ld", own_id, build->files->status.st_mtime);
    bool has_ids = *own_id;
    free(own_id);
    for (size_t i = 0; i < build->process->modules.count; i++) {
        const struct module *module = &build->process->modules.items[i];
        char *longer = format_text("%s %s %zu %s", key, module->build_id, build->files[i].size,
                                   i ? basename(module->path) : "");
        free(key);
        key = longer;
        has_ids &= *module->build_id != 0;
    }
    if (has_ids)
        return key;
    free(key);
    return NULL;
}

static bool search_modules(const struct recorder_build *build, struct resolution *found,
                           struct error *error)
{
    size_t count = build->process->modules.count;
    struct node_module *modules = allocate(count * sizeof *modules);
    for (size_t i = 0; i < count; i++)
        modules[i] = (struct node_module){.path = build->process->modules.items[i].path,
                                          .file = &build->files[i]};
    bool resolved = node_resolve(modules, count, &found->map, &found->version, error);
    free(modules);
    return resolved;
}

static bool resolve_with_cache(const struct recorder_build *build, struct resolution *found,
                               struct error *error)
{
    char *key = cache_key(build);
    struct bytes cached = key ? cache_map(key) : (struct bytes){0};
    bool resolved = cached.size == sizeof *found;
    if (resolved) {
        memcpy(found, cached.data, sizeof *found);
    } else {
        resolved = search_modules(build, found, error);
        if (resolved && key)
            cache_keep(key, (struct bytes){.data = found, .size = sizeof *found});
    }
    cache_unmap(cached);
    free(key);
    return resolved;
}

static char *resolve(const struct recorder_build *build, void *symbols, struct error *error)
{
    struct resolution found;
    if (!resolve_with_cache(build, &found, error))
        return NULL;
    const char *path = find_engine(build->process)->path;
    bool is_known = (int)found.version.major == found.map.layout.major;
    if (!is_known && build->probe && !build->probe(path)) {
        fail_as(error, ERROR_UNSUPPORTED,
                "%s is Node %u, which reprise does not know, and which failed a trial; `reprise "
                "doctor` says where",
                path, found.version.major);
        return NULL;
    }
    memcpy(symbols, &found.map, sizeof found.map);
    return format_text("node v%u.%u.%u", found.version.major, found.version.minor,
                       found.version.patch);
}

const struct recorder_runtime node_recorder = {
    .name = "node",
    .rules = NODE_RULES,
    .find_engine = find_engine,
    .resolve = resolve,
};
