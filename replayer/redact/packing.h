// Decompresses what a program decompressed, and compresses a changed text into exactly as many
// bytes as the old one took.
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

// Compresses `text`, which is as long as the old text, into `unpacked->used` bytes at `out`. If it
// can, it makes them give as much text at each stop as before. Returns false if the text does not
// fit.
bool packed_refill(const struct packed *packed, const struct unpacked *unpacked,
                   const uint8_t *text, uint8_t *out);

void packed_free(struct packed *packed);
void unpacked_free(struct unpacked *unpacked);
