#include "replayer/pack.h"

#include "replayer/process/start_ops.h"
#include "store/copy.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// Most processes of a run share one runtime, which is stored once.
struct last_packed {
    const char *build_id;
    int64_t blob;
};

bool pack_holds_runtimes(const struct run *run)
{
    ARRAY_EACH (process, &run->processes)
        ARRAY_EACH (module, &process->modules)
            if (!module->blob)
                return false;
    return true;
}

static bool store_file(struct writer *writer, const char *path, int64_t *blob, struct error *error)
{
    struct stat status;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    void *bytes = file >= 0 && fstat(file, &status) == 0
                      ? mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0)
                      : MAP_FAILED;
    bool stored = bytes == MAP_FAILED ? fail_errno(error, "cannot read %s", path)
                                      : writer_add_blob(writer, bytes, status.st_size, blob, error);
    if (bytes != MAP_FAILED)
        munmap(bytes, status.st_size);
    if (file >= 0)
        close(file);
    return stored;
}

static bool embed(void *context, const struct process *process, const struct module *module,
                  struct writer *writer, int64_t *blob, struct error *error)
{
    struct last_packed *last = context;
    if (module->blob)
        return true;
    const struct start_ops *ops = runtime_of(process)->start;
    if (ops->why_not_packed)
        return fail_as(error, ERROR_UNSUPPORTED, "process %d %s", process->id, ops->why_not_packed);
    if (!last->blob || strcmp(last->build_id, module->build_id) != 0) {
        char *path = ops->find_installed(process, module, error);
        bool stored = path && store_file(writer, path, &last->blob, error);
        free(path);
        if (!stored)
            return false;
        last->build_id = module->build_id;
    }
    *blob = last->blob;
    return true;
}

// Gives a writer that has been flushed.
static struct writer *write_packed(struct reader *reader, bool is_nameless, struct error *error)
{
    const struct run *run = reader_run(reader);
    struct edits edits = {
        .context = &(struct last_packed){0}, .embed = embed, .is_nameless = is_nameless};
    struct writer *copy = copy_recording(reader, reader_path(reader), true, &edits, error);
    if (copy && (!run->searched || writer_add_failures(copy, &run->failures, error)) &&
        writer_flush(copy, run->duration_ms, error))
        return copy;
    writer_close(copy);
    return NULL;
}

bool pack_recording(struct reader *reader, struct error *error)
{
    struct writer *copy = write_packed(reader, false, error);
    bool packed = copy;
    writer_close(copy);
    return packed;
}

int pack_namelessly(struct reader *reader, struct error *error)
{
    struct writer *copy = write_packed(reader, true, error);
    int file = copy ? writer_share_file(copy, error) : -1;
    writer_close(copy);
    return file;
}
