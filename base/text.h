// Tests on texts that may be NULL, as the members of a client's message may be.
#pragma once

#include <stdbool.h>
#include <string.h>

static inline bool starts_with(const char *text, const char *prefix)
{
    return text && strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool text_is(const char *text, const char *other)
{
    return text && strcmp(text, other) == 0;
}
