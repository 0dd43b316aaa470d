// The ways in which programs commonly write a text that they pass on.
#pragma once

#include "store/memory.h"

// The text's bits in a digit of base64 that it shares with what stands next to it.
struct edge {
    uint8_t mask, bits;
};

struct encoded {
    struct buffer bytes; // those that depend on the text alone
    struct edge before, after;
};

typedef void encoding(const char *text, struct encoded *out);

void mend_edge(uint8_t *digit, struct edge edge);

// The first leaves the text as it is.
extern encoding *const encodings[];
extern const size_t encoding_count;
