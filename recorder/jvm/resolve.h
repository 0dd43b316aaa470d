// Finds what symbols.h names in a JDK. This runs in reprise, not in the agent.
#pragma once

#include "recorder/jvm/symbols.h"
#include "recorder/launcher/elf_file.h"
#include "store/recording.h"

// The process's libjvm.so, or NULL. The rest of its JDK lies around that.
const struct module *jvm_find_module(const struct process *process);

// The folder of the JDK that has this libjvm.so. The caller frees it.
char *jvm_home(const char *library);

// Gives a text such as "java 17.0.15", to be freed; or NULL.
char *jvm_resolve(const char *path, const struct elf_file *library, struct jvm_map *map,
                  struct error *error);
