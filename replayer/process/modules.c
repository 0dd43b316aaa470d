#include "replayer/process/modules.h"

#include "recorder/jvm/resolve.h"
#include "recorder/launcher/embedded.h"
#include "replayer/jvm/jdk.h"
#include "replayer/node/installs.h"
#include "replayer/process/elf_sandbox.h"
#include "store/allowance.h"

#include <fcntl.h>
#include <inttypes.h>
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

bool runtime_count_unpacked(uint64_t *unpacked, uint64_t size, struct error *error)
{
    struct allowance allowance = allowance_get();
    return (*unpacked += size) <= allowance.unpacked ||
           fail(error,
                "the tape and its libraries unpack to more than the %" PRIu64 " MB that %s allows",
                allowance.unpacked >> 20, allowance.source);
}

struct unpacking {
    int file;
    uint64_t *unpacked;
};

static bool append_piece(void *context, const uint8_t *data, size_t size, struct error *error)
{
    struct unpacking *unpacking = context;
    return runtime_count_unpacked(unpacking->unpacked, size, error) &&
           memory_file_append(unpacking->file, data, size, error);
}

static int unpack_module(struct reader *reader, const struct module *module, uint64_t *unpacked,
                         struct error *error)
{
    int file = memory_file_create("reprise-module", error);
    struct unpacking unpacking = {.file = file};
    unpacking.unpacked = unpacked;
    if (file < 0 || (reader_read_blob(reader, module->blob, append_piece, &unpacking, error) &&
                     memory_file_seal(file, error)))
        return file;
    close(file);
    return -1;
}

bool runtime_gather(struct reader *reader, const struct process *process,
                    struct image_header *header, descriptor_list *files, uint64_t *unpacked,
                    struct error *error)
{
    const struct module *modules = process->modules.items;
    if (process->modules.count <= LOADER_MODULE || process->modules.count >= MAX_MODULES ||
        modules[EXECUTABLE_MODULE].role != MODULE_EXECUTABLE ||
        modules[LOADER_MODULE].role != MODULE_LOADER)
        return fail(error, "%s: process %d needs an executable, a loader and under %d libraries",
                    reader_path(reader), process->id, MAX_MODULES - LOADER_MODULE - 1);

    const struct module *jvm = runs_java(process) ? jvm_find_module(process) : NULL;
    char *jdk = NULL;
    ARRAY_EACH (module, &process->modules) {
        int file = module == jvm ? jdk_open(process, module, &jdk, error)
                   : module == modules && !module->blob
                       ? open_executable(process, module, error)
                       : unpack_module(reader, module, unpacked, error);
        if (file < 0) {
            free(jdk);
            return false;
        }
        ARRAY_PUSH(files, file);
        snprintf(header->module_names[header->module_count++], MAX_FILE_NAME, "%s",
                 basename(module->path));
    }
    if (!jdk)
        return elf_sandbox_resolve_node(process, files->items, (struct node_map *)header->own,
                                        error);
    jdk_add_files(jdk, header, files);
    free(jdk);
    return true;
}
