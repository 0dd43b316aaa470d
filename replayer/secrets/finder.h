// The parts of secrets_find().
#pragma once

#include "replayer/secrets/secrets.h"

#include <ctype.h>
#include <string.h>

enum { SHORTEST_SECRET = 4 };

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

struct setting {
    struct span name, before, value; // `before` leads up to the value, usually from the name
};

// Adds a value that is known to be secret. `before` and `after` stand around it where it was found.
void finder_add(struct finder *finder, struct span name, struct span before, struct span value,
                struct span after);

// The same, for the argument after an option.
void finder_add_argument(struct finder *finder, struct span option, struct span value);

// Whether it has been added, under any name.
bool finder_knows(const struct finder *finder, struct span value);

bool is_asked_for(const struct finder *finder, struct span name);
bool is_secret(const struct finder *finder, struct setting setting);
void find_in_setting(struct finder *finder, struct setting setting);

// `NAME=value`, as in the environment.
void find_in_assignment(struct finder *finder, const char *text);

void find_in_arguments(struct finder *finder, const text_list *words);

// Bytes that may be a file of settings: dotenv, INI, YAML or JSON.
void find_in_settings(struct finder *finder, struct span content);

// Its two halves. The first is false unless the bytes are JSON.
bool find_in_json(struct finder *finder, struct span content);
void find_in_lines(struct finder *finder, struct span content);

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

static inline bool contains(struct span span, const char *text)
{
    return memmem(span.at, span.size, text, strlen(text));
}

// How many of the first bytes are among `letters`.
static inline size_t leading(struct span span, const char *letters)
{
    size_t count = 0;
    while (count < span.size && span.at[count] && strchr(letters, span.at[count]))
        count++;
    return count;
}

// As the names of environment variables are.
static inline bool is_in_capitals(struct span name)
{
    return name.size && !isdigit((uint8_t)*name.at) &&
           leading(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789") == name.size;
}

static inline struct span trimmed(struct span span)
{
    while (span.size && isspace((uint8_t)*span.at))
        span = (struct span){span.at + 1, span.size - 1};
    while (span.size && isspace((uint8_t)span.at[span.size - 1]))
        span.size--;
    return span;
}
