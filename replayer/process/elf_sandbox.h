// Reads the ELF files that a recording brings or names. libelf and Zydis run in a fork of reprise
// that has no descriptor and can only use memory, and what it answers is checked.
#pragma once

#include "base/error.h"
#include "recorder/node/versions/symbols.h"
#include "store/recording.h"

// `files` has a descriptor for each of the process's modules, which are fewer than MAX_MODULES.
bool elf_sandbox_resolve_node(const struct process *process, const int *files, struct node_map *map,
                              struct error *error);

bool elf_sandbox_has_build_id(int file, const char *build_id);
