// A file or a document that is served over HTTP.
#pragma once

#include <stddef.h>

// Its strings and content must last until the response has been sent.
struct page {
    const char *type;
    const char *content;
    size_t size;
    const char *policy; // its Content-Security-Policy
};
