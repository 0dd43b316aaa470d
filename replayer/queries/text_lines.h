// Splits a source's text into lines, as JavaScript does.
#pragma once

#include "base/memory.h"

#include <jansson.h>

// It points into the text, and lacks the characters that end it.
struct text_line {
    const char *start;
    size_t size;
};

typedef ARRAY(struct text_line) text_line_list;

// `text` is a string, or NULL for no lines. A byte order mark is left out, and so is an empty line
// after the last line's end. The caller frees the list's items.
text_line_list text_lines_split(const json_t *text);
