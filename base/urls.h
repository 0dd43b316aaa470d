// The URLs by which scripts and source maps name files. All results are to be freed.
#pragma once

#include "base/memory.h"

#include <stdbool.h>

// Returns the absolute path, without `.` and `..`, that a URL or a path names, or NULL if it names
// no file. A relative URL starts from the folder of `base`, which is a path or NULL.
char *url_to_path(const char *url, const char *base);

char *path_to_url(const char *path);

// Appends the content of a data: URL. Returns false if the URL is malformed.
bool data_url_decode(const char *url, struct buffer *content);
char *data_url_of_json(const char *json);
