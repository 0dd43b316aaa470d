// An executable or shared library on disk, read through libelf.
#pragma once

#include "base/error.h"

#include <libelf.h>
#include <stdint.h>
#include <sys/stat.h>

struct elf_file {
    Elf *elf;
    const uint8_t *bytes;
    size_t size;
    struct stat status;
};

// The caller keeps ownership of `bytes`, and finishes with elf_end(). `name` is for messages.
bool elf_file_parse(struct elf_file *file, void *bytes, size_t size, const char *name,
                    struct error *error);

// Use this only for trusted files. One that a recording contains or names goes through
// replayer/process/elf_sandbox.h.
bool elf_file_open(struct elf_file *file, const char *path, struct error *error);
void elf_file_close(struct elf_file *file);

// Gives the build ID in hex, or "" if there is none. The caller frees it.
char *elf_file_build_id(const struct elf_file *file);

// The file's bytes for an address in its image, or NULL unless `size` of them are there.
const uint8_t *elf_file_at(const struct elf_file *file, uint64_t address, size_t size);

// Calls `visit` for each defined symbol in the full table, or in the dynamic one of a stripped
// file.
typedef void symbol_visitor(void *context, const char *name, uint64_t address, uint64_t size);
void elf_file_symbols(const struct elf_file *file, symbol_visitor *visit, void *context);
