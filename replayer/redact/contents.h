// Joins an input's pieces, so that a file or a message can be looked at as a whole.
#pragma once

#include "replayer/redact/inputs.h"

struct content {
    int process;
    const char *path; // NULL unless it is a file
    const uint8_t *data;
    size_t size;
};

struct content_taker {
    void (*take)(void *context, struct content content);
    void *context;
};

// Collects the pieces of one input. It starts zeroed.
struct joiner {
    struct buffer bytes;
    // A file is often a single blob, which need not be loaded if it has been seen before.
    struct input_piece unloaded;
};

// Adds a piece. A very long input is passed to `taker` in windows, which overlap.
void joiner_add(struct joiner *joiner, struct inputs *inputs, const struct input *input,
                struct input_piece piece, struct content_taker taker);

// Passes what is left to `taker`, and resets the joiner.
void joiner_finish(struct joiner *joiner, struct inputs *inputs, const struct input *input,
                   struct content_taker taker);

// Passes every input of the run to `taker`.
bool contents_read(struct reader *reader, struct content_taker taker, int64_t deadline_ms,
                   struct error *error);
