#include "replayer/pack.h"

#include "recorder/elf_file.h"
#include "replayer/installs.h"
#include "store/copy.h"

#include <stdlib.h>
#include <string.h>

// Most processes of a run share one Node.
struct last_packed {
    const char *build_id;
    int64_t blob;
};

bool is_packed(const struct run *run)
{
    ARRAY_EACH (process, &run->processes)
        ARRAY_EACH (module, &process->modules)
            if (!module->blob)
                return false;
    return true;
}

static bool embed(void *context, const struct process *process, const struct module *module,
                  struct writer *writer, int64_t *blob, struct error *error)
{
    struct last_packed *last = context;
    if (module->blob)
        return true;
    if (runs_java(process))
        return fail(error, "process %d is a JVM, and a JDK cannot be packed", process->id);
    if (!last->blob || strcmp(last->build_id, module->build_id) != 0) {
        char *path = find_install(process, module, error);
        struct elf_file file;
        bool opened = path && elf_file_open(&file, path, error);
        free(path);
        if (!opened)
            return false;
        bool stored = writer_add_blob(writer, file.bytes, file.size, &last->blob, error);
        elf_file_close(&file);
        if (!stored)
            return false;
        last->build_id = module->build_id;
    }
    *blob = last->blob;
    return true;
}

bool pack_recording(struct reader *reader, struct error *error)
{
    const struct run *run = reader_run(reader);
    struct edits edits = {&(struct last_packed){0}, .embed = embed};
    struct writer *copy = copy_recording(reader, reader_path(reader), true, &edits, error);
    if (!copy)
        return false;
    bool packed = (!run->searched || writer_add_failures(copy, &run->failures, error)) &&
                  writer_flush(copy, run->duration_ms, error);
    writer_close(copy);
    return packed;
}
