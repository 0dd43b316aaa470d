// A blob is content that is stored once, in compressed pieces, and known by its hash. These are the
// steps towards one that need no writer.
#pragma once

#include "base/memory.h"
#include "store/schema.h"

struct blob_head {
    uint8_t hash[16];
    uint64_t size;
};

struct blob_head blob_head_of(const void *data, size_t size);

// The same for a mapping of a file, whose pages it gives back as it goes.
struct blob_head mapped_blob_head(struct bytes mapped);

struct bytes piece_at(const uint8_t *data, size_t size, size_t offset);
void piece_give_back(struct bytes piece); // of such a mapping; it can still be read

// Makes a blob ready ahead of time: its head, and then each piece after its size as a uint32.
void pack_blob(struct buffer *packed, const void *data, size_t size);
