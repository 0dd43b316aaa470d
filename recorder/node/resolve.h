// Finds what symbols.h names in a Node build. This runs in reprise, not in the agent.
#pragma once

#include "recorder/launcher/elf_file.h"
#include "recorder/node/versions/symbols.h"

struct node_module {
    const char *path;
    const struct elf_file *file;
};

struct node_version {
    uint32_t major, minor, patch;
};

// The executable comes first in `modules`. Libraries are searched only for what it lacks, such as a
// shared libuv. A version that is not in releases.h gets the layout of the latest one before it,
// and must be tried out before it is trusted.
bool node_resolve(const struct node_module *modules, size_t count, struct node_map *map,
                  struct node_version *version, struct error *error);

// Whether node_resolve() could have made this map: its layout is a known one, its names end, and
// its counts and indexes are in range.
bool node_map_is_sound(const struct node_map *map);
