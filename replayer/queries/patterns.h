// Matches the names that a user types against the URLs of scripts.
#pragma once

#include <jansson.h>
#include <stdbool.h>

// The pattern is a glob or plain text, for the whole path or its last parts. A file of a library
// matches only if the pattern names its package too.
bool pattern_matches_url(const char *pattern, const char *url);

// Lists the keys of `urls` that are most like the pattern, each after a newline. The caller frees
// the text.
char *pattern_list_nearest(const char *pattern, json_t *urls);

// Gives the Levenshtein distance between two texts, without regard to case.
size_t pattern_distance(const char *a, const char *b);
