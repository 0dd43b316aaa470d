// Matches the names that a user types against the URLs of scripts.
#pragma once

#include "base/error.h"

#include <jansson.h>
#include <stdbool.h>

// The pattern is a glob or plain text, for the whole path or its last parts. A file of a library
// matches only if the pattern names its package too.
bool pattern_matches_url(const char *pattern, const char *url);

// Fails because no key of `urls` matches the pattern, and suggests those that are most like it.
// `where` follows the words "no script ran", and may be empty.
bool pattern_fail_unmatched(const char *pattern, json_t *urls, const char *where,
                            struct error *error);

// Gives the Levenshtein distance between two texts, without regard to case.
size_t pattern_distance(const char *a, const char *b);
