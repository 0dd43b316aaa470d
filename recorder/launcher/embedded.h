// The agents and the stub are built into reprise, so that it is one file to install.
#pragma once

#include "base/error.h"

#include <stddef.h>

// Defines `name`_start and `name`_end around the content of the file at `path`.
#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata\n" #name "_start: .incbin \"" path "\"\n" #name "_end:\n"        \
            ".popsection");                                                                        \
    extern const char name##_start[], name##_end[]

// These create a file in memory, from which a program can be loaded. Both give -1 on failure.
int memory_file_create(const char *name, struct error *error);
int memory_file_of(const char *name, const void *data, size_t size, struct error *error);

bool memory_file_append(int file, const void *data, size_t size, struct error *error);

// Seals the file, so that nobody can change it.
bool memory_file_seal(int file, struct error *error);
