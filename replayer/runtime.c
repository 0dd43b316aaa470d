#include "replayer/runtime.h"

#include "recorder/embedded.h"
#include "recorder/launch.h"
#include "recorder/node/resolve.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// The path comes from the recording, and merely opening a device can act on it.
static bool has_build_id(const char *path, const void *build_id)
{
    struct stat status;
    struct elf_file file;
    struct error ignored;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || access(path, X_OK) != 0 ||
        !elf_file_open(&file, path, &ignored))
        return false;
    char *found = elf_file_build_id(&file);
    bool same = strcmp(found, build_id) == 0;
    free(found);
    elf_file_close(&file);
    return same;
}

static int find_executable(const struct process *process, const struct module *module,
                           struct error *error)
{
    char *path = has_build_id(module->path, module->build_id)
                     ? copy_text(module->path)
                     : find_on_path("node", has_build_id, module->build_id);
    int descriptor = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    free(path);
    if (descriptor < 0)
        fail(error,
             "this run needs the very %s that it was recorded with (build ID %s, then at %s); "
             "install that build and put it on PATH",
             process->runtime, module->build_id, module->path);
    return descriptor;
}

static bool append_piece(void *file, const uint8_t *data, size_t size, struct error *error)
{
    return memory_file_append(*(int *)file, data, size, error);
}

static int unpack_module(struct reader *reader, const struct module *module, struct error *error)
{
    int file = memory_file_create("reprise-module", error);
    if (file < 0 || (reader_read_blob(reader, module->blob, append_piece, &file, error) &&
                     memory_file_seal(file, error)))
        return file;
    close(file);
    return -1;
}

static bool resolve_node(const struct process *process, const descriptor_list *descriptors,
                         struct node_map *map, struct error *error)
{
    size_t count = process->modules.count, mapped = 0;
    struct elf_file *files = allocate(count * sizeof *files);
    struct node_module *modules = allocate(count * sizeof *modules);
    for (; mapped < count; mapped++) {
        modules[mapped] = (struct node_module){process->modules.items[mapped].path, &files[mapped]};
        if (!elf_file_map(&files[mapped], descriptors->items[mapped], modules[mapped].path, error))
            break;
    }
    struct node_version version;
    bool resolved = mapped == count && node_resolve(modules, count, map, &version, error);
    while (mapped)
        elf_file_close(&files[--mapped]);
    free(modules);
    free(files);
    return resolved;
}

bool runtime_gather(struct reader *reader, const struct process *process,
                    struct image_header *header, descriptor_list *files, struct error *error)
{
    const struct module *modules = process->modules.items;
    if (process->modules.count <= LOADER_MODULE || process->modules.count >= MAX_MODULES ||
        modules[EXECUTABLE_MODULE].role != MODULE_EXECUTABLE ||
        modules[LOADER_MODULE].role != MODULE_LOADER)
        return fail(error, "%s: process %d needs an executable, a loader and under %d libraries",
                    reader_path(reader), process->id, MAX_MODULES - LOADER_MODULE - 1);

    ARRAY_EACH (module, &process->modules) {
        int file = module == modules && !module->blob ? find_executable(process, module, error)
                                                      : unpack_module(reader, module, error);
        if (file < 0)
            return false;
        ARRAY_PUSH(files, file);
        snprintf(header->module_names[header->module_count++], MAX_FILE_NAME, "%s",
                 basename(module->path));
    }
    return resolve_node(process, files, &header->node, error);
}
