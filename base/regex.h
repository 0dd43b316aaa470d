// Regular expressions as JavaScript writes them, which is what debuggers send.
#pragma once

#include "base/error.h"

#include <stddef.h>

struct regex;

// The part of a text that a group matched. `start` is NULL if the group took no part.
struct regex_group {
    const char *start;
    size_t size;
};

struct regex *regex_compile(const char *pattern, struct error *error);
// Compiles a pattern that is written in reprise's source, and asserts that it is valid.
struct regex *regex_of_constant(const char *pattern);
void regex_free(struct regex *regex); // It accepts NULL.

// Looks for the first match in `text`, and fills in `count` groups. Group 0 is the whole match.
bool regex_find(const struct regex *regex, const char *text, struct regex_group *groups,
                size_t count);

static inline bool regex_matches(const struct regex *regex, const char *text)
{
    return regex_find(regex, text, NULL, 0);
}

// Looks for the first match in `size` bytes, and gives its offset, or else SIZE_MAX. Unlike
// regex_find(), it fails if the search had to be given up, as for taking too many steps.
bool regex_search(const struct regex *regex, const char *text, size_t size, size_t *offset,
                  struct error *error);
