// Makes JSON from command lines, paths and messages. Those may be any bytes, but JSON must be
// UTF-8.
#pragma once

#include <jansson.h>

// Returns a JSON string in which each byte that is not UTF-8 has become U+FFFD.
json_t *json_text(const char *text);
json_t *json_take_text(char *text); // This also frees `text`.

// Releases `json`, and returns it as compact text, which the caller frees.
char *json_finish(json_t *json);

// Returns a copy without NUL bytes, which is what a terminal would show. The caller frees it.
char *text_without_nuls(const char *bytes, size_t size);
