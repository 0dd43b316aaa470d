// Pieces of text that point into bytes which someone else owns.
#pragma once

#include "base/memory.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>

struct span {
    const char *at;
    size_t size;
};

static inline struct span span_of(const char *text)
{
    return (struct span){text, strlen(text)};
}

static inline struct span span_between(const char *from, const char *to)
{
    return (struct span){from, (size_t)(to - from)};
}

static inline struct span span_of_buffer(struct buffer buffer)
{
    return (struct span){buffer.size ? (const char *)buffer.data : "", buffer.size};
}

static inline const char *end_of(struct span span)
{
    return span.at + span.size;
}

static inline struct span first_bytes(struct span span, size_t most)
{
    return (struct span){span.at, span.size < most ? span.size : most};
}

static inline struct span skipping(struct span span, size_t count)
{
    return span_between(end_of(first_bytes(span, count)), end_of(span));
}

// Returns a copy that ends in a NUL. The caller frees it.
static inline char *text_of(struct span span)
{
    return format_text("%.*s", (int)span.size, span.size ? span.at : "");
}

static inline bool starts_with(struct span span, const char *text)
{
    return span.size >= strlen(text) && memcmp(span.at, text, strlen(text)) == 0;
}

static inline bool starts_in_any_case(struct span span, const char *text)
{
    return span.size >= strlen(text) && strncasecmp(span.at, text, strlen(text)) == 0;
}

static inline bool equals(struct span span, const char *text)
{
    return span.size == strlen(text) && starts_with(span, text);
}

static inline bool contains(struct span span, const char *text)
{
    return span.size && memmem(span.at, span.size, text, strlen(text));
}

static inline bool is_among(char letter, const char *letters)
{
    return letter && strchr(letters, letter);
}

// Counts the first bytes that are among `letters`.
static inline size_t leading(struct span span, const char *letters)
{
    size_t count = 0;
    while (count < span.size && is_among(span.at[count], letters))
        count++;
    return count;
}

// Gives what comes before the first of `letters`, or all.
static inline struct span up_to(struct span span, const char *letters)
{
    size_t count = 0;
    while (count < span.size && !is_among(span.at[count], letters))
        count++;
    return (struct span){span.at, count};
}

static inline bool consists_of(struct span span, const char *letters)
{
    return span.size && leading(span, letters) == span.size;
}

static inline bool begins_in(struct span span, const char *letters)
{
    return span.size && is_among(*span.at, letters);
}

static inline bool ends_in(struct span span, const char *letters)
{
    return span.size && is_among(span.at[span.size - 1], letters);
}

// Gives what follows the last `letter`, or all.
static inline struct span after_last(struct span span, char letter)
{
    const char *found = span.size ? memrchr(span.at, letter, span.size) : NULL;
    return found ? span_between(found + 1, end_of(span)) : span;
}

static inline struct span trimmed(struct span span)
{
    while (span.size && isspace((uint8_t)*span.at))
        span = skipping(span, 1);
    while (span.size && isspace((uint8_t)span.at[span.size - 1]))
        span.size--;
    return span;
}

// Takes the next piece off `rest`, and the separator that ends it.
static inline struct span take_piece(struct span *rest, const char *separators)
{
    struct span piece = up_to(*rest, separators);
    *rest = skipping(*rest, piece.size + 1);
    return piece;
}

// A line ends in LF, CR or both.
static inline struct span take_line(struct span *rest)
{
    struct span line = {rest->at, 0};
    while (line.size < rest->size && line.at[line.size] != '\n' && line.at[line.size] != '\r')
        line.size++;
    *rest = skipping(*rest, line.size);
    *rest = skipping(*rest, starts_with(*rest, "\r\n") ? 2 : 1);
    return line;
}

// Looks a word up, in any case. `list` is in small letters, with a space on both sides of each
// word.
static inline bool is_listed(struct span word, const char *list)
{
    if (!word.size || *word.at <= ' ')
        return false;
    int first = tolower(*word.at);
    for (const char *at = strchr(list + 1, first); at; at = strchr(at + 1, first)) {
        size_t same = 0;
        while (at[-1] == ' ' && same < word.size && at[same] > ' ' &&
               at[same] == tolower((uint8_t)word.at[same]))
            same++;
        if (same == word.size && at[same] == ' ')
            return true;
    }
    return false;
}

#define DIGITS "0123456789"
#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define SMALLS "abcdefghijklmnopqrstuvwxyz"

// The names of environment variables are written so.
static inline bool is_in_capitals(struct span name)
{
    return !begins_in(name, DIGITS) && consists_of(name, CAPITALS "_" DIGITS);
}
