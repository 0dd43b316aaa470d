// Where the input is cut makes no difference to the messages that come out of it.
#include "server/http/framing.h"

#include <stdlib.h>
#include <string.h>

static struct buffer messages_in(const char *data, size_t size, size_t piece)
{
    struct framing framing = {0};
    struct buffer all = {0}, message;
    enum framing_outcome outcome = FRAMING_NEEDS_MORE;
    for (const char *end = data + size; data < end && outcome != FRAMING_BROKEN;) {
        size_t left = (size_t)(end - data) < piece ? (size_t)(end - data) : piece;
        while ((outcome = framing_feed(&framing, &data, &left, &message)) == FRAMING_WHOLE) {
            buffer_append(&all, message.data, message.size + 1);
            free(message.data);
        }
    }
    buffer_append(&all, &outcome, sizeof outcome);
    free(framing.pending.data);
    return all;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buffer whole = messages_in((const char *)data, size, size);
    struct buffer cut = messages_in((const char *)data, size, 1 + size % 7);
    if (whole.size != cut.size || memcmp(whole.data, cut.data, cut.size) != 0)
        abort();
    free(whole.data);
    free(cut.data);
    return 0;
}
