// The ways in which programs commonly write a text that they pass on.
#pragma once

#include "base/memory.h"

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

enum { LONGEST_ESCAPE = 6 };

// One of a URL, of JSON or of XML. One for NUL does not count.
struct escape {
    size_t size;  // or 0 if there is none
    char text[4]; // what it stands for, in UTF-8
};

struct escape escape_at(const char *text, size_t size);
bool has_escapes(const char *text, size_t size);

// Makes an escape with a number stand for `letter`. One without a number stays.
void overwrite_escape(char *escape, char letter);

// The caller frees the result.
char *without_escapes(const char *text);

// It takes both alphabets, with or without padding.
bool from_base64(const char *digits, size_t size, struct buffer *bytes);

// These give NULL unless the bytes encode a text. The caller frees it.
char *text_in_base64(const char *digits, size_t size);
char *text_in_utf16(const char *bytes, size_t size);

// Writes the digits for `text` over those of a text of the same length, and leaves the padding.
void overwrite_base64(char *digits, const char *text, bool is_for_urls);

// Gives the length of `user:` in `user:password`, or 0 if the text has no such harmless start.
size_t login_user_size(const char *text);

// The first leaves the text as it is.
extern encoding *const encodings[];
extern const size_t encoding_count;
