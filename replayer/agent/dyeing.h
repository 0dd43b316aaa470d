// Dyes text as it enters a replay, as the image says. replayer/output/dyes.h says why.
#pragma once

#include "replayer/agent/replaying.h"

// What such a replay writes may differ from the tape's.
static inline bool is_dyeing(void)
{
    return image->dyed_bytes.size || image->dyed_texts.size;
}

// Takes each buffer that an event has filled.
void dyeing_note_read(uint64_t sequence, uint8_t *data, size_t size);

// Takes each message that the calling thread sends to another.
void dyeing_note_message(uint8_t *data, size_t size);
