#include "store/blob.h"

#include "store/compression.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <xxhash.h>

struct bytes piece_at(const uint8_t *data, size_t size, size_t offset)
{
    return (struct bytes){.data = data + offset,
                          .size = size - offset < PIECE_SIZE ? size - offset : PIECE_SIZE};
}

void piece_give_back(struct bytes piece)
{
    madvise((void *)piece.data, piece.size, MADV_DONTNEED);
}

struct blob_head blob_head_of(const void *data, size_t size)
{
    struct blob_head head = {.size = size};
    XXH128_canonicalFromHash((XXH128_canonical_t *)head.hash, XXH3_128bits(data, size));
    return head;
}

struct blob_head blob_head_of_mapping(struct bytes mapped)
{
    XXH3_state_t *state = XXH3_createState();
    if (!state)
        return blob_head_of(mapped.data, mapped.size);
    XXH3_128bits_reset(state);
    for (size_t offset = 0; offset < mapped.size; offset += PIECE_SIZE) {
        struct bytes piece = piece_at(mapped.data, mapped.size, offset);
        XXH3_128bits_update(state, piece.data, piece.size);
        piece_give_back(piece);
    }
    struct blob_head head = {.size = mapped.size};
    XXH128_canonicalFromHash((XXH128_canonical_t *)head.hash, XXH3_128bits_digest(state));
    XXH3_freeState(state);
    return head;
}

void blob_pack(struct buffer *packed, const void *data, size_t size)
{
    struct blob_head head = blob_head_of(data, size);
    struct buffer scratch = {0};
    buffer_append(packed, &head, sizeof head);
    for (size_t offset = 0; offset < size; offset += PIECE_SIZE) {
        struct bytes content = piece_at(data, size, offset);
        struct bytes piece = compression_pack(&scratch, content.data, content.size);
        buffer_append(packed, &(uint32_t){(uint32_t)piece.size}, sizeof(uint32_t));
        buffer_append(packed, piece.data, piece.size);
    }
    free(scratch.data);
}
