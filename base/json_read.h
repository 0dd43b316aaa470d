// Reads JSON from a client or a debugger's engine, where any member may be missing or of another
// type. Each function takes NULL for the object.
#pragma once

#include <jansson.h>
#include <stdbool.h>

// Parses what JavaScript may write and jansson refuses: a lone surrogate becomes U+FFFD, and a huge
// integer a real. It gives NULL if the text is not JSON.
json_t *json_parse_loosely(const char *text);

// Returns the string called `name`, or NULL if there is none.
const char *string_member(const json_t *object, const char *name);

// Returns the number called `name`, or 0 if there is none. A huge one is clamped to about 2^30.
int int_member(const json_t *object, const char *name);
bool flag_member(const json_t *object, const char *name);
