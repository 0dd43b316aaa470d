// Decompresses deflate in any of its wrappers, brotli and zstd.
#pragma once

#include "base/memory.h"
#include "replayer/codecs.h"

#include <stdbool.h>

enum { LARGEST_UNPACKED = 256 << 20 };

typedef ARRAY(size_t) offset_list;

struct packed {
    enum codec codec;
    struct buffer bytes;
    // The offsets at which the program had used up its input, and so may have waited for more.
    offset_list stops;
    size_t most; // of the text that is wanted, or 0 for LARGEST_UNPACKED
};

struct unpacked {
    struct buffer text;
    offset_list stops; // how much of the text had come out at each of the packed stops
    size_t used;       // how many packed bytes were read before the end, or an error
    bool has_ended;
    bool is_too_large; // `text` holds only its start

    // This is for deflate only. A wrapper has a header before the body, and a checksum after it.
    enum { WRAPPER_NONE, WRAPPER_ZLIB, WRAPPER_GZIP } wrapper;
    size_t body_start;
};

// `packed` may be a view of bytes that someone else owns.
struct unpacked packed_open(const struct packed *packed);

void packed_free(struct packed *packed);
void unpacked_free(struct unpacked *unpacked);
