// A blob is content that is stored once, in compressed pieces, and known by its hash. These
// functions prepare a blob without a writer, so any thread may call them.
#pragma once

#include "base/memory.h"
#include "store/schema.h"

struct blob_head {
    uint8_t hash[16];
    uint64_t size;
};

struct blob_head blob_head_of(const void *data, size_t size);

// Does the same for a mapped file, and releases its pages as it goes.
struct blob_head blob_head_of_mapping(struct bytes mapped);

struct bytes piece_at(const uint8_t *data, size_t size, size_t offset);
void piece_give_back(struct bytes piece); // of such a mapping; it can still be read

// Makes a blob ready ahead of time: its head, and then each piece after its size as a uint32.
void blob_pack(struct buffer *packed, const void *data, size_t size);
