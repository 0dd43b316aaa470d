// Splits a stream into the messages of the Debug Adapter Protocol. Each is "Content-Length:
// N\r\n\r\n" and then N bytes.
//
// No other header may come first. That keeps a web page from sending a message in the body of an
// HTTP request.
#pragma once

#include "base/memory.h"

// It starts zeroed, and its owner frees the buffer.
struct framing {
    struct buffer pending; // the header so far, or else the message
    size_t length;         // of the message, once the header is whole
};

enum framing_outcome { FRAMING_NEEDS_MORE, FRAMING_WHOLE, FRAMING_BROKEN };

// Takes bytes off `*data` up to the end of a message, which the caller then owns.
enum framing_outcome framing_feed(struct framing *framing, const char **data, size_t *size,
                                  struct buffer *message);

// Returns the message with its header. The caller frees it.
char *framing_wrap(const char *message);
