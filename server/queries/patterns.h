// How a user names a script.
#pragma once

#include <jansson.h>
#include <stdbool.h>

// The pattern is a glob or plain text, for the whole path or its last parts. A file of a library
// matches only if its package is named too.
bool url_matches(const char *url, const char *pattern);

// Those of the keys that are most like the pattern, a line each; to be freed.
char *list_near_matches(json_t *urls, const char *pattern);

// Levenshtein's, without regard to case.
size_t distance_between(const char *a, const char *b);
