// The parts of secrets_find().
#pragma once

#include "replayer/secrets/secrets.h"

#include <string.h>

struct finder {
    const struct secret_wishes *wishes;
    secret_list *found;
    void *seen; // a tree of hashes
    size_t bytes;
    bool overflowed;
};

// Bytes that someone else owns.
struct span {
    const char *at;
    size_t size;
};

// Adds a value that is known to be secret. `before` and `after` stand around it where it was found.
void finder_add(struct finder *finder, struct span name, struct span before, struct span value,
                struct span after);

// Whether it has been added, under any name.
bool finder_knows(const struct finder *finder, struct span value);

// `NAME=value`, as in the environment or an option.
void find_in_assignment(struct finder *finder, const char *text);

// Bytes that may be a file of settings: dotenv, INI, YAML or JSON.
void find_in_settings(struct finder *finder, struct span content);

// Tokens that are known by their prefix, and private keys.
void find_by_shape(struct finder *finder, struct span content);

bool is_token(struct span value);

// The passwords in URLs.
void find_in_urls(struct finder *finder, struct span name, struct span text);

// Whether the name says that its value is a secret.
bool names_a_secret(struct span name);

static inline struct span span_of(const char *text)
{
    return (struct span){text, strlen(text)};
}

static inline struct span span_between(const char *from, const char *to)
{
    return (struct span){from, (size_t)(to - from)};
}

static inline bool equals(struct span span, const char *text)
{
    return span.size == strlen(text) && memcmp(span.at, text, span.size) == 0;
}

static inline bool starts_with(struct span span, const char *text)
{
    return span.size >= strlen(text) && memcmp(span.at, text, strlen(text)) == 0;
}
