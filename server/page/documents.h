// Makes the two documents that the timeline page draws: a description of the run, and its output.
#pragma once

#include "store/reader.h"

// Each write in the output has one of these before it, in little-endian order.
struct write_head {
    uint64_t event;
    uint32_t process, sink, size, unused;
};

struct documents {
    char *run; // the JSON of `info`, with the overview, and with "trouble" if a part is missing
    struct buffer output;
};

// It reads through a reader of its own, so it can run on any thread.
struct documents documents_make(const struct reader *reader);
