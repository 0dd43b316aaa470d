// libcurl, loaded when it is first wanted. Linked, it and the two dozen libraries that it needs
// would slow the start of every command, and `record` wraps each run of a test suite.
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
