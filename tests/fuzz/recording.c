// Opens the input as a recording, and reads and copies all of it. Whoever crafts a file can compute
// its checksums, so here every row passes that check.
#include "store/copy.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

// What the seeds hold. Any number of rows add up to this or to 0.
uint64_t __wrap_row_checksum(const struct table *table, const void *row)
{
    (void)table, (void)row;
    return UINT64_C(1) << 63;
}

static struct reader *read_copy(struct reader *reader, struct error *error)
{
    struct writer *writer = copy_recording(reader, "/tmp/fuzzed", true, &(struct edits){0}, error);
    struct reader *copy = writer ? writer_read_back(writer, error) : NULL;
    writer_discard(writer);
    if (writer && !copy) // the writer took what the reader refuses
        abort();
    return copy;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error;
    int file = memfd_create("input", 0);
    if (write(file, data, size) != (ssize_t)size)
        abort();
    struct reader *reader = reader_open_descriptor("input", file, &error);
    struct reader *copy = reader ? read_copy(reader, &error) : NULL;
    if (copy && reader_run(copy)->processes.count != reader_run(reader)->processes.count)
        abort();
    reader_close(copy);
    reader_close(reader);
    close(file);
    return 0;
}
