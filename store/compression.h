// LZ4 blocks of at most MAX_CHUNK_SIZE bytes. A result lives in `scratch` until its next use.
#pragma once

#include "base/memory.h"
#include "store/schema.h"

struct bytes compression_pack(struct buffer *scratch, const void *data, size_t size);

// Fails unless `packed`, which is untrusted, is a block of exactly `size` bytes.
bool compression_unpack(struct buffer *scratch, struct bytes packed, size_t size);
