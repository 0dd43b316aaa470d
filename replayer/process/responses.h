// Checks each response of a replay process before any handler sees it. So a handler may rely on a
// response's size, on the NULs that its shape promises, and on its enumerations being in range. The
// handler must still check what depends on earlier responses, such as an index or a count.
#pragma once

#include "replayer/process/protocol.h"

#include <string.h>

// What follows the head, which is the fixed start of a response's data.
enum response_tail {
    TAIL_UNKNOWN, // there is no such type of response
    TAIL_NONE,
    TAIL_BYTES, // or one text, which ends at the NUL that every handler gets after the data
    TAIL_TEXTS, // each ends with a NUL of its own
    TAIL_WORDS, // of 64 bits
};

struct response_shape {
    size_t head; // its size
    enum response_tail tail;
    size_t least_texts;                                       // in the tail
    bool (*check)(struct message response, const char *data); // checks all else; or NULL
};

// A runtime's own responses.
struct response_shapes {
    const struct response_shape *by_type;
    size_t count;
    bool (*check_status)(struct replica_status status); // checks the runtime's own part
};

// Says whether the type is known and the size fits it. The data need not have been read.
bool response_header_is_sound(const struct response_shapes *own, struct message response);

// Checks the data as well.
bool response_is_sound(const struct response_shapes *own, struct message response,
                       const void *data);

// These two are for the `check` of a shape. The data may lie at any address, so a head is copied.
#define RESPONSE_HEAD(type, data) (*(type *)memcpy(&(type){0}, data, sizeof(type)))
size_t response_count_texts(struct message response, const char *data, size_t from);
