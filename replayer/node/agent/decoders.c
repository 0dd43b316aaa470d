// Tells `redact` what Node unpacks, and tells it and `network` the keys of TLS.
#include "recorder/node/agent/hooks.h"
#include "recorder/node/versions/bundled.h"
#include "recorder/syscalls/map.h"
#include "replayer/agent/amending.h"
#include "replayer/agent/network.h"

#include <stdlib.h>
#include <string.h>

static bool is_watching(void)
{
    return is_amending() && self.in_program;
}

// `redact` opens only what was read, and `network` also what was written.
static bool wants_key(bool encrypts)
{
    return self.in_program && (is_listing_exchanges() || (is_amending() && !encrypts));
}

static void note_input(const void *decoder, unsigned flags, const uint8_t *input, size_t offered,
                       size_t left)
{
    amending_note_unpacked(decoder, flags | (left ? 0 : UNPACKED_ALL_INPUT), input, offered - left);
}

NODE_HOOK(int, zlib_inflate, struct zlib_stream *stream, int flush)
{
    struct zlib_stream before = *stream;
    int status = real_zlib_inflate(stream, flush);
    if (is_watching())
        note_input(stream, CODEC_DEFLATE | (before.total_in ? 0 : UNPACKED_BEGINS), before.next_in,
                   before.avail_in, stream->avail_in);
    return status;
}

NODE_HOOK(int, brotli_decompress, void *decoder, size_t *left, const uint8_t **next, size_t *room,
          uint8_t **out, size_t *total)
{
    const uint8_t *input = *next;
    size_t offered = *left;
    int result = real_brotli_decompress(decoder, left, next, room, out, total);
    if (is_watching())
        note_input(decoder, CODEC_BROTLI, input, offered, *left);
    return result;
}

NODE_HOOK(void, brotli_destroy, void *decoder)
{
    if (is_amending())
        amending_note_unpacked(decoder, CODEC_BROTLI | UNPACKED_ENDS, NULL, 0);
    real_brotli_destroy(decoder);
}

// It returns 0 at the end of a frame.
NODE_HOOK(size_t, zstd_decompress, void *decoder, void *output, struct zstd_input *input)
{
    struct zstd_input before = *input;
    size_t result = real_zstd_decompress(decoder, output, input);
    if (is_watching())
        note_input(decoder, CODEC_ZSTD | (result ? 0 : UNPACKED_ENDS),
                   before.data + before.position, before.size - before.position,
                   input->size - input->position);
    return result;
}

NODE_HOOK(int, tls_write, void *connection, const void *data, int size)
{
    if (is_watching() && size > 0)
        amending_note_sent(data, (size_t)size);
    return real_tls_write(connection, data, size);
}

NODE_FUNCTION(int, cipher_encrypts, const void *);
NODE_FUNCTION(int, cipher_key_size, const void *);

enum { SHORT_KEY_SIZE = 16, LONG_KEY_SIZE = 32, NONCE_SIZE = 12 };

// OpenSSL gives a cipher its key first, so the key waits here. The next nonce is that of record 0,
// which is the IV itself.
static struct map waiting_keys; // by context

static void note_key(void *context, const uint8_t *key)
{
    int size = cipher_key_size(context);
    outside_enter();
    free(map_take(&waiting_keys, (uintptr_t)context));
    uint8_t *copy = size == SHORT_KEY_SIZE || size == LONG_KEY_SIZE ? malloc((size_t)size) : NULL;
    if (copy)
        map_put(&waiting_keys, (uintptr_t)context, memcpy(copy, key, (size_t)size));
    outside_leave();
}

static void note_iv(void *context, const void *iv, size_t size)
{
    outside_enter();
    uint8_t *key = map_take(&waiting_keys, (uintptr_t)context);
    if (key)
        amending_note_key(key, (size_t)cipher_key_size(context), iv, size);
    free(key);
    outside_leave();
}

NODE_FUNCTION(int, cipher_iv_size, const void *);

NODE_HOOK(int, cipher_init, void *context, const void *cipher, void *engine, const uint8_t *key,
          const uint8_t *iv, int encrypts)
{
    int done = real_cipher_init(context, cipher, engine, key, iv, encrypts);
    if (done <= 0 || !cipher_encrypts || !cipher_key_size || !cipher_iv_size ||
        !wants_key(cipher_encrypts(context)))
        return done;
    if (key)
        note_key(context, key);
    if (iv && cipher_iv_size(context) == NONCE_SIZE)
        note_iv(context, iv, NONCE_SIZE);
    return done;
}

// AES-GCM in TLS 1.2 gets the fixed part of its nonces this way.
NODE_HOOK(int, cipher_control, void *context, int command, int size, void *data)
{
    if (command == SET_FIXED_IV && size > 0 && wants_key(false))
        note_iv(context, data, (size_t)size);
    return real_cipher_control(context, command, size, data);
}
