#include "recorder/launcher/shared_objects.h"

#include "recorder/launcher/cache.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_CACHED = 48 << 20 }; // an entry is made and read whole

// The key has the ctime, which every write to the file changes.
static char *key_of(const struct elf_file *file, const char *build_id)
{
    const struct stat *status = &file->status;
    return format_text("library %d %s %zu %lu %lu %ld.%ld", FORMAT_VERSION, build_id, file->size,
                       status->st_dev, status->st_ino, status->st_ctim.tv_sec,
                       status->st_ctim.tv_nsec);
}

static bool pack_and_store(struct known_object *library, struct bytes content, int64_t *blob,
                           struct writer *writer, struct error *error)
{
    struct bytes cached = cache_map(library->key), packed = cached;
    struct buffer fresh = {0};
    if (!cached.data) {
        blob_pack(&fresh, content.data, content.size);
        cache_keep(library->key, packed = (struct bytes){fresh.data, fresh.size});
    }
    memcpy(&library->head, packed.data, sizeof library->head);
    bool stored = writer_add_packed_blob(writer, packed, blob, error);
    cache_unmap(cached);
    free(fresh.data);
    return stored;
}

bool shared_objects_store(shared_object_list *known, const struct elf_file *file,
                          struct module *module, struct writer *writer, struct error *error)
{
    struct bytes content = {.data = file->bytes, .size = file->size};
    char *key = key_of(file, module->build_id);
    ARRAY_EACH (library, known) {
        if (strcmp(library->key, key) != 0)
            continue;
        free(key);
        return writer_find_blob(writer, &library->head, &module->blob, error) &&
               (module->blob || pack_and_store(library, content, &module->blob, writer, error));
    }
    ARRAY_PUSH(known, (struct known_object){.key = key});
    return pack_and_store(&known->items[known->count - 1], content, &module->blob, writer, error);
}

bool shared_objects_store_late(struct bytes mapped, struct writer *writer, int64_t *blob,
                               struct error *error)
{
    struct blob_head head = blob_head_of_mapping(mapped);
    if (mapped.size > LARGEST_CACHED)
        return writer_add_mapped_blob(writer, mapped, &head, blob, error);
    if (!writer_find_blob(writer, &head, blob, error))
        return false;
    if (*blob)
        return true;
    uint64_t hash[2];
    memcpy(hash, head.hash, sizeof hash);
    struct known_object library = {
        .key = format_text("content %d %" PRIx64 " %" PRIx64, FORMAT_VERSION, hash[0], hash[1])};
    bool stored = pack_and_store(&library, mapped, blob, writer, error);
    free(library.key);
    return stored;
}

void shared_objects_free(shared_object_list *known)
{
    ARRAY_EACH (library, known)
        free(library->key);
    free(known->items);
}
