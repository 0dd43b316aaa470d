#include "replayer/redact/contents.h"

#include <stdlib.h>
#include <string.h>

// The overlap is longer than any secret, so each secret is whole in some window.
enum { WINDOW = 64 << 20, OVERLAP = 16 << 10 };

static void hand_over(const struct input *input, const uint8_t *data, size_t size,
                      struct content_taker taker)
{
    if (size)
        taker.take(taker.context,
                   (struct content){
                       .process = input->process, .path = input->path, .data = data, .size = size});
}

static void append(struct joiner *joiner, struct inputs *inputs, const struct input *input,
                   struct input_piece piece, struct content_taker taker)
{
    struct buffer *bytes = &joiner->bytes;
    if (bytes->size >= WINDOW) {
        hand_over(input, bytes->data, bytes->size, taker);
        memmove(bytes->data, bytes->data + bytes->size - OVERLAP, OVERLAP);
        bytes->size = OVERLAP;
    }
    input_piece_load(inputs, &piece);
    buffer_append(bytes, piece.data, piece.size);
}

void joiner_add(struct joiner *joiner, struct inputs *inputs, const struct input *input,
                struct input_piece piece, struct content_taker taker)
{
    if (!piece.data && !input->is_stream && !joiner->bytes.size && !joiner->unloaded.size) {
        joiner->unloaded = piece;
        return;
    }
    if (joiner->unloaded.size) {
        // Only one blob is loaded at a time, so this piece's blob may have to be loaded again.
        piece.data = piece.blob ? NULL : piece.data;
        append(joiner, inputs, input, joiner->unloaded, taker);
        joiner->unloaded.size = 0;
    }
    append(joiner, inputs, input, piece, taker);
}

void joiner_finish(struct joiner *joiner, struct inputs *inputs, const struct input *input,
                   struct content_taker taker)
{
    struct input_piece only = joiner->unloaded;
    if (only.size && inputs_is_new_blob(inputs, only.blob)) {
        input_piece_load(inputs, &only);
        hand_over(input, only.data, only.size, taker);
    }
    hand_over(input, joiner->bytes.data, joiner->bytes.size, taker);
    free(joiner->bytes.data);
    *joiner = (struct joiner){0};
}

static void take_piece(void *taker, struct inputs *inputs, struct input *input,
                       struct input_piece piece)
{
    input->state = input->state ?: allocate(sizeof(struct joiner));
    joiner_add(input->state, inputs, input, piece, *(struct content_taker *)taker);
}

static void take_end(void *taker, struct inputs *inputs, struct input *input)
{
    if (input->state)
        joiner_finish(input->state, inputs, input, *(struct content_taker *)taker);
    free(input->state);
}

bool contents_read(struct reader *reader, struct content_taker taker, int64_t deadline_ms,
                   struct error *error)
{
    return inputs_read(
        reader,
        (struct input_observer){
            .context = &taker, .piece = take_piece, .end = take_end, .deadline_ms = deadline_ms},
        error);
}
