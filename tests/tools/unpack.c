// unpack FILE
//
// Prints every text and all bytes of a recording but its modules, without compression.
#include "store/copy.h"

#include <stdio.h>

static void print(void *context, uint8_t *data, size_t size)
{
    (void)context;
    fwrite(data, 1, size, stdout);
    putchar('\n');
}

int main(int argc, char **argv)
{
    struct error error = {.text = "it takes one recording"};
    struct reader *reader = argc == 2 ? reader_open(argv[1], &error) : NULL;
    struct writer *unnamed =
        reader ? copy_recording(reader, argv[1], true, &(struct edits){.bytes = print}, &error)
               : NULL;
    if (!unnamed) {
        fprintf(stderr, "unpack: %s\n", error.text);
        return 1;
    }
    ARRAY_EACH (failure, &reader_run(reader)->failures)
        puts(failure->message);
    writer_close(unnamed);
    reader_close(reader);
    return 0;
}
