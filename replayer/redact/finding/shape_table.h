// The table of secrets that can be recognised by their shape alone, such as a provider's token.
#pragma once

#include <stddef.h>

enum shape_kind {
    SHAPE_TOKEN,      // a provider's prefix leaves no doubt
    SHAPE_RANDOM,     // the same, if the match also looks random
    SHAPE_GENERAL,    // examples and tests often have one, so it counts for less in code
    SHAPE_BEARER,     // the same, unless it is a word
    SHAPE_LOGIN,      // the same, if it is base64 of `user:password`
    SHAPE_PASSWORD,   // the same, unless it refers to a variable
    SHAPE_KEY,        // the lines of a private key follow the match
    SHAPE_STORED_KEY, // an encrypted key in DER follows the match
    SHAPE_ENCODED,    // base64 of a text that may have a secret
};

struct shape {
    const char *name;

    // Every match starts with one of these, which have `|` between them and at least three bytes
    // each. One that starts with a letter does not count in the middle of a word.
    const char *prefixes;

    // This is a PCRE2 pattern for what follows the prefix. The secret is its first group, or else
    // the whole match with the prefix. Repeats are possessive or bounded, so that the search stays
    // linear.
    const char *rest;

    enum shape_kind kind;
};

extern const struct shape shapes[];
extern const size_t shape_count;
