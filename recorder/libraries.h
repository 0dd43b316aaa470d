// Embeds the libraries that a process starts with. Each is hashed and compressed once per machine.
#pragma once

#include "recorder/elf_file.h"
#include "store/writer.h"

typedef ARRAY(struct known_library {
    char *key;
    struct blob_head head;
}) library_list;

bool library_store(library_list *known, const struct elf_file *file, struct module *module,
                   struct writer *writer, struct error *error);

void library_list_free(library_list *known);
