// Embeds the libraries of a process. Each is hashed and compressed once per machine.
#pragma once

#include "recorder/launcher/elf_file.h"
#include "store/writer.h"

typedef ARRAY(struct known_object {
    char *key;
    struct blob_head head;
}) shared_object_list;

// For one that it starts with.
bool shared_objects_store(shared_object_list *known, const struct elf_file *file,
                          struct module *module, struct writer *writer, struct error *error);

// For one that it loads later, given as a mapping of its file. An install makes that file anew, so
// it is known by its content.
bool shared_objects_store_late(struct bytes mapped, struct writer *writer, int64_t *blob,
                               struct error *error);

void shared_objects_free(shared_object_list *known);
