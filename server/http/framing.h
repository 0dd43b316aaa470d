// How the Debug Adapter Protocol parts its messages: "Content-Length: N\r\n\r\n", and N bytes.
//
// Nothing but that header may come first. So no HTTP request passes for a message, whatever a web
// page puts in its body.
#pragma once

#include "base/memory.h"

// Starts zeroed. Its owner frees the buffer.
struct framing {
    struct buffer pending; // the header so far, or else the message
    size_t length;         // of the message, once the header is whole
};

enum framing_outcome { FRAMING_NEEDS_MORE, FRAMING_WHOLE, FRAMING_BROKEN };

// Takes bytes off `*data` up to the end of a message, which the caller then owns.
enum framing_outcome framing_feed(struct framing *framing, const char **data, size_t *size,
                                  struct buffer *message);

char *framed(const char *message); // to be freed
