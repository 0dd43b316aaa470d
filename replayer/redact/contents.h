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

// It starts zeroed.
struct joiner {
    struct buffer bytes;
    struct input_piece unloaded; // a file is often one blob, which may have been seen already
};

// A long input is handed over in windows, which overlap.
void joiner_add(struct joiner *joiner, struct inputs *inputs, const struct input *input,
                struct input_piece piece, struct content_taker taker);

// Hands over what is left. The joiner is as new afterwards.
void joiner_finish(struct joiner *joiner, struct inputs *inputs, const struct input *input,
                   struct content_taker taker);

// Hands over all that the run took in.
bool contents_read(struct reader *reader, struct content_taker taker, int64_t deadline_ms,
                   struct error *error);
