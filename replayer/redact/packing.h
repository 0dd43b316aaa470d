// Unpacks what a program decompressed, and packs other text into the very same number of bytes.
#pragma once

#include "base/memory.h"
#include "replayer/codecs.h"

#include <stdbool.h>

enum { LARGEST_UNPACKED = 256 << 20 };

typedef ARRAY(size_t) offset_list;

struct packed {
    enum codec codec;
    struct buffer bytes;
    offset_list stops; // where the program had used up its input, and so may have waited for more
};

struct unpacked {
    struct buffer text;
    offset_list stops; // how much of the text there was at each of those
    size_t used;       // of the packed bytes, before they ended or made no sense
    bool has_ended;
    bool is_too_large; // so the text is only its start

    // For deflate. A header lies before its body, and a checksum after.
    enum { WRAPPER_NONE, WRAPPER_ZLIB, WRAPPER_GZIP } wrapper;
    size_t body_start;
};

// `packed` may be a view of bytes that someone else owns.
struct unpacked packed_open(const struct packed *packed);

// `text` is as long as the old one. `out` gets `unpacked->used` bytes, which give as much text at
// each stop as before, if that can be done. False if the text does not fit at all.
bool packed_refill(const struct packed *packed, const struct unpacked *unpacked,
                   const uint8_t *text, uint8_t *out);

void packed_free(struct packed *packed);
void unpacked_free(struct unpacked *unpacked);
