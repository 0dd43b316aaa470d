// Embeds a process's shared objects in the recording. The user's cache lets each be hashed and
// compressed only once.
#pragma once

#include "recorder/launcher/elf_file.h"
#include "store/writer.h"

typedef ARRAY(struct known_object {
    char *key;
    struct blob_head head;
}) shared_object_list;

// Stores a shared object that the process started with.
bool shared_objects_store(shared_object_list *known, const struct elf_file *file,
                          struct module *module, struct writer *writer, struct error *error);

// Stores one that the process loaded later, given as a mapping of its file. It is cached by its
// content, since each install creates such a file anew.
bool shared_objects_store_late(struct bytes mapped, struct writer *writer, int64_t *blob,
                               struct error *error);

void shared_objects_free(shared_object_list *known);
