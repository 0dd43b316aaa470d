#include "replayer/decoding/unpack.h"

#include <brotli/decode.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>

enum { STEP = 64 << 10, GZIP_WINDOW_BITS = 16 + MAX_WBITS, AT_BLOCK_BOUNDARY = 128 };

struct flow {
    const uint8_t *in;
    size_t in_left;
    uint8_t *out;
    size_t out_left;
};

enum progress { GOES_ON, HAS_ENDED, HAS_FAILED };

// Takes input and gives output until either runs out.
typedef enum progress decoder_step(void *decoder, struct flow *flow);

struct inflater {
    z_stream stream;
    size_t body_start;
};

// With Z_BLOCK, zlib first returns where the header ends.
static enum progress step_deflate(void *decoder, struct flow *flow)
{
    struct inflater *inflater = decoder;
    z_stream *stream = &inflater->stream;
    stream->next_in = (Bytef *)flow->in;
    stream->avail_in = (uInt)flow->in_left;
    stream->next_out = flow->out;
    stream->avail_out = (uInt)flow->out_left;
    int status = Z_OK;
    if (inflater->body_start == SIZE_MAX) {
        status = inflate(stream, Z_BLOCK);
        if (status == Z_OK && stream->data_type & AT_BLOCK_BOUNDARY)
            inflater->body_start = stream->total_in;
    }
    if (status == Z_OK && inflater->body_start != SIZE_MAX)
        status = inflate(stream, Z_NO_FLUSH);
    *flow = (struct flow){.in = stream->next_in,
                          .in_left = stream->avail_in,
                          .out = stream->next_out,
                          .out_left = stream->avail_out};
    return status == Z_STREAM_END                    ? HAS_ENDED
           : status == Z_OK || status == Z_BUF_ERROR ? GOES_ON
                                                     : HAS_FAILED;
}

static enum progress step_brotli(void *decoder, struct flow *flow)
{
    BrotliDecoderResult result = BrotliDecoderDecompressStream(decoder, &flow->in_left, &flow->in,
                                                               &flow->out_left, &flow->out, NULL);
    return result == BROTLI_DECODER_RESULT_SUCCESS ? HAS_ENDED
           : result == BROTLI_DECODER_RESULT_ERROR ? HAS_FAILED
                                                   : GOES_ON;
}

static enum progress step_zstd(void *decoder, struct flow *flow)
{
    ZSTD_inBuffer in = {.src = flow->in, .size = flow->in_left};
    ZSTD_outBuffer out = {.dst = flow->out, .size = flow->out_left};
    size_t result = ZSTD_decompressStream(decoder, &out, &in);
    *flow = (struct flow){.in = flow->in + in.pos,
                          .in_left = in.size - in.pos,
                          .out = flow->out + out.pos,
                          .out_left = out.size - out.pos};
    return ZSTD_isError(result) ? HAS_FAILED : result ? GOES_ON : HAS_ENDED;
}

static enum progress decode_up_to(const struct packed *packed, size_t end, decoder_step *step,
                                  void *decoder, struct unpacked *unpacked)
{
    uint8_t room[STEP];
    for (;;) {
        struct flow flow = {.in = packed->bytes.data + unpacked->used,
                            .in_left = end - unpacked->used,
                            .out = room,
                            .out_left = sizeof room};
        enum progress progress = step(decoder, &flow);
        unpacked->used = end - flow.in_left;
        buffer_append(&unpacked->text, room, sizeof room - flow.out_left);
        unpacked->is_too_large = unpacked->text.size > (packed->most ?: LARGEST_UNPACKED);
        if (unpacked->is_too_large)
            return HAS_FAILED;
        if (progress != GOES_ON || (flow.out_left && !flow.in_left))
            return progress;
    }
}

static enum progress decode(const struct packed *packed, decoder_step *step, void *decoder,
                            struct unpacked *unpacked)
{
    enum progress progress = GOES_ON;
    for (size_t i = 0; progress == GOES_ON && i <= packed->stops.count; i++) {
        bool is_stop = i < packed->stops.count;
        progress = decode_up_to(packed, is_stop ? packed->stops.items[i] : packed->bytes.size, step,
                                decoder, unpacked);
        if (is_stop && progress == GOES_ON)
            ARRAY_PUSH(&unpacked->stops, unpacked->text.size);
    }
    unpacked->has_ended = progress == HAS_ENDED;
    return progress;
}

// Returns false if the bytes do not have that wrapper.
static bool unpack_deflate(const struct packed *packed, int wrapper, struct unpacked *unpacked)
{
    static const int window_bits[] = {
        [WRAPPER_NONE] = -MAX_WBITS, [WRAPPER_ZLIB] = MAX_WBITS, [WRAPPER_GZIP] = GZIP_WINDOW_BITS};
    struct inflater inflater = {.body_start = wrapper == WRAPPER_NONE ? 0 : SIZE_MAX};
    unpacked_free(unpacked);
    if (inflateInit2(&inflater.stream, window_bits[wrapper]) != Z_OK)
        abort();
    enum progress progress = decode(packed, step_deflate, &inflater, unpacked);
    inflateEnd(&inflater.stream);
    unpacked->wrapper = wrapper;
    unpacked->body_start = inflater.body_start;
    return inflater.body_start != SIZE_MAX && (progress != HAS_FAILED || unpacked->text.size);
}

struct unpacked packed_open(const struct packed *packed)
{
    struct unpacked unpacked = {0};
    if (packed->codec == CODEC_DEFLATE) {
        // A bare stream cannot begin as gzip does, and only by a rare chance as zlib's does.
        if (!unpack_deflate(packed, WRAPPER_GZIP, &unpacked) &&
            !unpack_deflate(packed, WRAPPER_ZLIB, &unpacked))
            unpack_deflate(packed, WRAPPER_NONE, &unpacked);
    } else if (packed->codec == CODEC_BROTLI) {
        BrotliDecoderState *decoder = BrotliDecoderCreateInstance(NULL, NULL, NULL);
        decode(packed, step_brotli, decoder, &unpacked);
        BrotliDecoderDestroyInstance(decoder);
    } else {
        ZSTD_DCtx *decoder = ZSTD_createDCtx();
        decode(packed, step_zstd, decoder, &unpacked);
        ZSTD_freeDCtx(decoder);
    }
    return unpacked;
}

void packed_free(struct packed *packed)
{
    free(packed->bytes.data);
    free(packed->stops.items);
    *packed = (struct packed){0};
}

void unpacked_free(struct unpacked *unpacked)
{
    free(unpacked->text.data);
    free(unpacked->stops.items);
    *unpacked = (struct unpacked){0};
}
