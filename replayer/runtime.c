#include "replayer/runtime.h"

#include "recorder/embedded.h"
#include "recorder/jvm/resolve.h"
#include "recorder/node/resolve.h"
#include "replayer/installs.h"
#include "replayer/jdk.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int open_executable(const struct process *process, const struct module *module,
                           struct error *error)
{
    char *path = find_install(process, module, error);
    int descriptor = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (path && descriptor < 0)
        fail_errno(error, "cannot open %s", path);
    free(path);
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

    const struct module *jvm = runs_java(process) ? find_jvm_module(process) : NULL;
    char *jdk = NULL;
    ARRAY_EACH (module, &process->modules) {
        int file = module == jvm                        ? jdk_open(process, module, &jdk, error)
                   : module == modules && !module->blob ? open_executable(process, module, error)
                                                        : unpack_module(reader, module, error);
        if (file < 0) {
            free(jdk);
            return false;
        }
        ARRAY_PUSH(files, file);
        snprintf(header->module_names[header->module_count++], MAX_FILE_NAME, "%s",
                 basename(module->path));
    }
    if (!jdk)
        return resolve_node(process, files, &header->node, error);
    jdk_add_files(jdk, header, files);
    free(jdk);
    return true;
}
