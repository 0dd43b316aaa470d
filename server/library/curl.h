// Loads libcurl when `reprise push` first needs it. If it were linked, it and the two dozen
// libraries that it needs would slow the start of every command, and `record` wraps each run of a
// test suite. A second executable would avoid that too, but reprise would no longer be one file.
#pragma once

#include "base/error.h"

#include <curl/curl.h>

#define EACH_CURL_FUNCTION(X)                                                                      \
    X(easy_cleanup)                                                                                \
    X(easy_escape)                                                                                 \
    X(easy_getinfo)                                                                                \
    X(easy_init)                                                                                   \
    X(easy_perform)                                                                                \
    X(easy_setopt)                                                                                 \
    X(easy_strerror)                                                                               \
    X(free)                                                                                        \
    X(slist_append)                                                                                \
    X(slist_free_all)

struct curl {
#define DECLARE(name) __typeof__(curl_##name) *(name);
    EACH_CURL_FUNCTION(DECLARE)
#undef DECLARE
};

bool curl_load(struct curl *curl, struct error *error);
