// Command lines, paths and messages are bytes, but JSON is UTF-8.
#pragma once

#include <jansson.h>

// A JSON string in which each byte that is not UTF-8 has become U+FFFD.
json_t *json_text(const char *text);
