// Finds what symbols.h names in a JDK. This runs in reprise, not in the agent.
#pragma once

#include "recorder/jvm/symbols.h"
#include "recorder/launcher/elf_file.h"
#include "store/recording.h"

// The process's libjvm.so, or NULL. The rest of its JDK lies around that.
const struct module *find_jvm_module(const struct process *process);

// The folder of the JDK that has this libjvm.so. The caller frees it.
char *jvm_home(const char *library);

// `*runtime` is such as "java 17.0.15".
bool jvm_resolve(const char *path, const struct elf_file *library, struct jvm_map *map,
                 char **runtime, struct error *error);
