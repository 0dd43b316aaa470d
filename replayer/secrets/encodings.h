// The ways in which programs commonly write a text that they pass on.
#pragma once

#include "store/memory.h"

typedef void encoding(const char *text, struct buffer *out);

// The first leaves the text as it is.
extern encoding *const encodings[];
extern const size_t encoding_count;
