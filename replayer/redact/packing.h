// Compresses a changed text into exactly as many bytes as the old one took.
#pragma once

#include "replayer/decoding/unpack.h"

// Compresses `text`, which is as long as the old text, into `unpacked->used` bytes at `out`. If it
// can, it makes them give as much text at each stop as before. Returns false if the text does not
// fit.
bool packed_refill(const struct packed *packed, const struct unpacked *unpacked,
                   const uint8_t *text, uint8_t *out);
