// An *amending* replay runs a copy of a recording that has stand-ins for its secrets. It reports
// how its writes differ from the tape's, and what it decrypts and unpacks, so that `redact` can
// look inside.
#pragma once

#include "replayer/agent/replaying.h"
#include "replayer/codecs.h"

static inline bool is_amending(void)
{
    return image->purpose == TO_AMEND;
}

// Takes each write, and whether its bytes differ from those that were recorded.
void amending_note_write(uint64_t sequence, const struct iovec *pieces, size_t size,
                         bool has_changed);

// If a read returns bytes that this process wrote, this replaces them with what it wrote this time.
void amending_note_read(uint64_t sequence, uint8_t *data, size_t size);

// Reports the start of a text that is being sent, if it is HTTP.
void amending_note_sent(const void *data, size_t size);

// `flags` has the codec.
void amending_note_unpacked(const void *decoder, unsigned flags, const void *input, size_t used);

void amending_note_key(const void *key, size_t key_size, const void *iv, size_t iv_size);

// zlib's z_stream starts like this in all of its builds.
struct zlib_stream {
    const uint8_t *next_in;
    unsigned avail_in;
    unsigned long total_in;
};
