// swap-module IN OUT NAME FILE
//
// Copies a recording, with FILE in the place of each module whose path has NAME in it.
#include "store/copy.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool swap(void *context, const struct process *process, const struct module *module,
                 struct writer *writer, int64_t *blob, struct error *error)
{
    (void)process;
    static char content[1 << 20];
    char **argv = context;
    if (!strstr(module->path, argv[3]))
        return true;
    ssize_t size = read(open(argv[4], O_RDONLY), content, sizeof content);
    return size < 0 ? fail_errno(error, "%s", argv[4])
                    : writer_add_blob(writer, content, (size_t)size, blob, error);
}

int main(int argc, char **argv)
{
    struct error error = {.text = "it takes IN OUT NAME FILE"};
    struct reader *reader = argc == 5 ? reader_open(argv[1], &error) : NULL;
    struct writer *writer =
        reader ? copy_recording(reader, argv[2], true,
                                &(struct edits){.context = argv, .embed = swap}, &error)
               : NULL;
    bool copied = writer && writer_flush(writer, reader_run(reader)->duration_ms, &error);
    if (!copied)
        fprintf(stderr, "swap-module: %s\n", error.text);
    writer_close(writer);
    reader_close(reader);
    return !copied;
}
