#include "store/compression.h"

#include <lz4.h>

static char *make_room(struct buffer *scratch, size_t size)
{
    scratch->size = 0;
    return (char *)buffer_extend(scratch, size);
}

struct bytes compression_pack(struct buffer *scratch, const void *data, size_t size)
{
    int bound = LZ4_compressBound((int)size);
    char *room = make_room(scratch, (size_t)bound);
    return (struct bytes){.data = room,
                          .size = (size_t)LZ4_compress_default(data, room, (int)size, bound)};
}

bool compression_unpack(struct buffer *scratch, struct bytes packed, size_t size)
{
    char *room = make_room(scratch, size);
    return LZ4_decompress_safe(packed.data, room, (int)packed.size, (int)size) == (int)size;
}
