// The encodings in which programs commonly pass a text on, such as JSON, URL escapes and base64. A
// secret is sought in each of them.
#pragma once

#include "base/memory.h"

#include <stdbool.h>

// In base64, a text's first and last digits also hold bits of its neighbours. An edge gives the
// text's own bits in such a digit.
struct edge {
    uint8_t mask, bits;
};

struct encoded {
    struct buffer bytes; // the encoded bytes that depend on the text alone
    struct edge before, after;
};

typedef void encoding(const char *text, struct encoded *out);

void edge_apply(uint8_t *digit, struct edge edge);

enum { LONGEST_ESCAPE = 6 };

// An escape sequence of a URL, of JSON or of XML. One that stands for NUL is not recognised.
struct escape {
    size_t size;  // or 0 if there is none
    char text[4]; // what it stands for, in UTF-8
};

struct escape escape_at(const char *text, size_t size);
bool has_escapes(const char *text, size_t size);

// Makes a numeric escape stand for `letter`. A named one, such as \n, is left alone.
void overwrite_escape(char *escape, char letter);

// The caller frees the result.
char *without_escapes(const char *text);

// Decodes either alphabet of base64, with or without padding.
bool from_base64(const char *digits, size_t size, struct buffer *bytes);

// These decode a text, which the caller frees, or return NULL if the bytes do not encode one.
char *text_in_base64(const char *digits, size_t size);
char *text_in_utf16(const char *bytes, size_t size);

// Writes the digits for `text` over those of a text of the same length, and leaves the padding.
void overwrite_base64(char *digits, const char *text, bool is_for_urls);

// Returns the length of `user:` in `user:password`, or 0 if the text does not start with a user's
// name.
size_t login_user_size(const char *text);

// The first encoding leaves the text as it is.
extern encoding *const encodings[];
extern const size_t encoding_count;
