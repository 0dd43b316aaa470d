// Reads the ELF files that a recording brings or names, which are untrusted. libelf and Zydis run
// in a fork of reprise that has no descriptors, and that can do nothing but use memory.
#pragma once

#include "base/error.h"
#include "store/schema.h"

struct elf_job {
    const int *files;
    size_t file_count;

    // This runs in the fork, with the content of each file. It need free nothing.
    bool (*parse)(const void *context, const struct bytes *files, void *result,
                  struct error *error);
    const void *context;

    // The result is copied here. A file may have taken over the fork, so the caller checks it.
    void *result;
    size_t result_size;
};

bool elf_sandbox_run(struct elf_job job, struct error *error);

// Says whether `path` is a regular file with that build ID, which is a text in hex.
bool elf_sandbox_has_build_id(const char *path, const void *build_id);
