// Command lines, paths and messages are bytes, but JSON is UTF-8.
#pragma once

#include <jansson.h>

// A JSON string in which each byte that is not UTF-8 has become U+FFFD.
json_t *json_text(const char *text);
json_t *json_take_text(char *text); // and frees it

// Compact text, to be freed. It takes `json`.
char *json_finish(json_t *json);

// As a terminal shows it.
char *text_without_nuls(const char *bytes, size_t size);
