// The ways in which programs commonly write a text that they pass on.
#pragma once

#include "store/memory.h"

#include <stdbool.h>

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

enum { ESCAPE_SIZE = 3 };

// Whether `text` starts with a percent escape. One for NUL does not count.
bool is_escape(const char *text);

// As decodeURIComponent() does; to be freed.
char *without_escapes(const char *text);

// The first leaves the text as it is.
extern encoding *const encodings[];
extern const size_t encoding_count;
