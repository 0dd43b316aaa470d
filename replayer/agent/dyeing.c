#include "replayer/agent/dyeing.h"

#include <string.h>

// Reads come in the order of the list. Only a read's first buffer is dyed.
void dyeing_note_read(uint64_t sequence, uint8_t *data, size_t size)
{
    static size_t next;
    const struct dyed_byte *all = image_at(image->dyed_bytes.offset);
    for (; next < image->dyed_bytes.size / sizeof *all && all[next].read <= sequence; next++)
        if (all[next].read == sequence && all[next].offset < size)
            data[all[next].offset] = (uint8_t)all[next].byte;
}

static void replace_all(uint8_t *data, size_t size, const struct dyed_text *text)
{
    const uint8_t *end = data + size;
    for (uint8_t *at = memmem(data, size, text->from, text->size); at;
         at = memmem(at, (size_t)(end - at), text->from, text->size))
        at = mempcpy(at, text->to, text->size);
}

void dyeing_note_message(uint8_t *data, size_t size)
{
    const struct dyed_text *all = image_at(image->dyed_texts.offset);
    for (size_t i = 0; size && i < image->dyed_texts.size / sizeof *all; i++)
        if (all[i].thread == self.id)
            replace_all(data, size, &all[i]);
}
