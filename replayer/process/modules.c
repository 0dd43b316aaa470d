#include "replayer/process/modules.h"

#include "base/log.h"
#include "recorder/launcher/embedded.h"
#include "recorder/runtime.h"
#include "replayer/process/start_ops.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct unpacking {
    struct image *image;
    int file;
};

static bool append_piece(void *context, const uint8_t *data, size_t size, struct error *error)
{
    struct unpacking *unpacking = context;
    return image_count_unpacked(unpacking->image, size, error) &&
           memory_file_append(unpacking->file, data, size, error);
}

static int unpack_module(struct image *image, struct reader *reader, const struct module *module,
                         struct error *error)
{
    int file = memory_file_create("reprise-module", error);
    if (file < 0)
        return -1;
    struct unpacking unpacking = {.image = image, .file = file};
    if (reader_read_blob(reader, module->blob, append_piece, &unpacking, error) &&
        memory_file_seal(file, error))
        return file;
    close(file);
    return -1;
}

static int open_installed(const char *path, struct error *error)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        fail_errno(error, "cannot open %s", path);
    return file;
}

void modules_add(struct image *image, struct image_header *header, const char *path, int file)
{
    ASSERT(header->module_count < MAX_MODULES);
    ARRAY_PUSH(&image->modules, file);
    snprintf(header->module_names[header->module_count++], MAX_FILE_NAME, "%s", basename(path));
}

bool modules_gather(struct image *image, struct image_header *header, struct reader *reader,
                    struct error *error)
{
    const struct process *process = image->process;
    const struct start_ops *ops = image->runtime->start;
    const struct module *modules = process->modules.items;
    if (process->modules.count <= LOADER_MODULE || process->modules.count >= MAX_MODULES ||
        modules[EXECUTABLE_MODULE].role != MODULE_EXECUTABLE ||
        modules[LOADER_MODULE].role != MODULE_LOADER)
        return fail(error, "%s: process %d needs an executable, a loader and under %d libraries",
                    reader_path(reader), process->id, MAX_MODULES - LOADER_MODULE - 1);
    const struct module *engine =
        recorder_runtime_named(image->runtime->name)->find_engine(process);
    if (!engine)
        return fail(error, "%s: process %d lacks the main library of %s", reader_path(reader),
                    process->id, image->runtime->title);

    char *installed = NULL;
    if (!engine->blob || ops->why_not_packed) {
        installed = ops->find_installed(process, engine, error);
        if (!installed)
            return false;
    }
    bool gathered = true;
    ARRAY_EACH (module, &process->modules) {
        int file = module == engine && installed ? open_installed(installed, error)
                                                 : unpack_module(image, reader, module, error);
        gathered = file >= 0;
        if (!gathered)
            break;
        modules_add(image, header, module->path, file);
    }
    gathered = gathered && ops->prepare(image, header, reader_run(reader), installed, error);
    free(installed);
    return gathered;
}
