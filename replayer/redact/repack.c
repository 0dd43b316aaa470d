// Compresses a changed text into the room of the old one. A stand-in repeats itself, so it packs
// tighter than a secret did. The room that is left is filled with empty blocks, which deflate and
// brotli both allow.
#include "replayer/redact/packing.h"

#include <brotli/encode.h>
#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

// Above this size, brotli's best quality takes seconds.
enum { LARGEST_FOR_BEST = 1 << 20, GOOD_BROTLI_QUALITY = 9 };

// Some of the text, and the room that it must fill exactly.
struct segment {
    const uint8_t *text;
    size_t text_size;
    uint8_t *out;
    size_t out_size;
    bool is_last; // it ends the stream
};

typedef ARRAY(struct segment) segment_list;

struct body {
    size_t start, end; // in the packed bytes
};

static segment_list split_at_stops(const struct packed *packed, const struct unpacked *unpacked,
                                   struct body body, size_t stops, const uint8_t *text,
                                   uint8_t *out)
{
    segment_list segments = {0};
    size_t text_done = 0, out_done = body.start;
    for (size_t i = 0; i <= stops; i++) {
        size_t out_end = i < stops ? packed->stops.items[i] : body.end;
        size_t text_end = i < stops ? unpacked->stops.items[i] : unpacked->text.size;
        // The last segment needs some text and some room, and so takes in any stops at the very
        // end.
        if (i < stops &&
            (out_end >= body.end || text_end == text_done || text_end == unpacked->text.size))
            continue;
        ARRAY_PUSH(&segments, (struct segment){.text = text + text_done,
                                               .text_size = text_end - text_done,
                                               .out = out + out_done,
                                               .out_size = out_end - out_done,
                                               .is_last = i == stops && unpacked->has_ended});
        text_done = text_end;
        out_done = out_end;
    }
    return segments;
}

// Returns the compressed size, or SIZE_MAX if the segment's room is too small.
static size_t deflate_after_blocks(z_stream *stream, struct segment segment, int strategy,
                                   int empty_blocks, uint8_t *out)
{
    enum { EMPTY_FIXED_BLOCK = 2, ITS_BITS = 10 };
    stream->next_out = out;
    stream->avail_out = (uInt)segment.out_size + 1;
    deflateParams(stream, Z_BEST_COMPRESSION, strategy);
    for (int i = 0; i < empty_blocks; i++)
        deflatePrime(stream, ITS_BITS, EMPTY_FIXED_BLOCK);
    stream->next_in = (Bytef *)segment.text;
    stream->avail_in = (uInt)segment.text_size;
    deflate(stream, segment.is_last ? Z_FINISH : Z_SYNC_FLUSH);
    return stream->avail_out ? segment.out_size + 1 - stream->avail_out : SIZE_MAX;
}

// An empty stored block takes five bytes, and a few empty fixed ones make up the remainder. zlib's
// state points back to its stream, so each copy stays where it was made.
static bool deflate_segment(z_stream **stream, struct segment segment, int strategy)
{
    enum { MOST_FIXED_BLOCKS = 12 };
    static const uint8_t stored[] = {0, 0, 0, 0xff, 0xff};
    uint8_t *tried = allocate(segment.out_size + 1);
    size_t size = 0;
    bool fits = false;
    for (int blocks = 0; !fits && size != SIZE_MAX && blocks <= MOST_FIXED_BLOCKS; blocks++) {
        z_stream *copy = allocate(sizeof *copy), *spare = copy;
        if (deflateCopy(copy, *stream) != Z_OK)
            abort();
        size = deflate_after_blocks(copy, segment, strategy, blocks, tried);
        fits = size != SIZE_MAX && (segment.out_size - size) % sizeof stored == 0;
        if (fits) {
            spare = *stream;
            *stream = copy;
        }
        deflateEnd(spare);
        free(spare);
    }
    for (size_t at = 0; fits && at < segment.out_size - size; at += sizeof stored)
        memcpy(segment.out + at, stored, sizeof stored);
    if (fits)
        memcpy(segment.out + segment.out_size - size, tried, size);
    free(tried);
    return fits;
}

static bool deflate_segments(const segment_list *segments, int window_bits)
{
    z_stream *stream = allocate(sizeof *stream);
    bool fits = deflateInit2(stream, Z_BEST_COMPRESSION, Z_DEFLATED, -window_bits, MAX_MEM_LEVEL,
                             Z_DEFAULT_STRATEGY) == Z_OK;
    ARRAY_EACH (segment, segments)
        fits = fits && (deflate_segment(&stream, *segment, Z_DEFAULT_STRATEGY) ||
                        deflate_segment(&stream, *segment, Z_FILTERED) ||
                        deflate_segment(&stream, *segment, Z_HUFFMAN_ONLY));
    deflateEnd(stream);
    free(stream);
    return fits;
}

static bool brotli_segments(const segment_list *segments, size_t text_size)
{
    enum { EMPTY_METADATA = 0x06, EMPTY_LAST_BLOCK = 0x03 };
    BrotliEncoderState *encoder = BrotliEncoderCreateInstance(NULL, NULL, NULL);
    if (text_size > LARGEST_FOR_BEST)
        BrotliEncoderSetParameter(encoder, BROTLI_PARAM_QUALITY, GOOD_BROTLI_QUALITY);
    bool fits = true;
    ARRAY_EACH (each, segments) {
        struct segment left = *each;
        left.out_size -= left.is_last;
        fits = fits &&
               BrotliEncoderCompressStream(encoder, BROTLI_OPERATION_FLUSH, &left.text_size,
                                           &left.text, &left.out_size, &left.out, NULL) &&
               !left.text_size && !BrotliEncoderHasMoreOutput(encoder);
        memset(left.out, EMPTY_METADATA, left.out_size);
        if (left.is_last)
            left.out[left.out_size] = EMPTY_LAST_BLOCK;
    }
    BrotliEncoderDestroyInstance(encoder);
    return fits;
}

static size_t trailer_size(const struct unpacked *unpacked)
{
    static const size_t sizes[] = {[WRAPPER_NONE] = 0, [WRAPPER_ZLIB] = 4, [WRAPPER_GZIP] = 8};
    return unpacked->has_ended ? sizes[unpacked->wrapper] : 0;
}

static void write_checksum(const struct unpacked *unpacked, const uint8_t *text, uint8_t *trailer)
{
    size_t size = unpacked->text.size;
    uint32_t sum = unpacked->wrapper == WRAPPER_GZIP ? htole32((uint32_t)crc32_z(0, text, size))
                                                     : htobe32((uint32_t)adler32_z(1, text, size));
    if (trailer_size(unpacked))
        memcpy(trailer, &sum, sizeof sum);
}

// The first four bits of zlib's header give the size of the window.
static int window_bits_of(const struct packed *packed, const struct unpacked *unpacked)
{
    return unpacked->wrapper == WRAPPER_ZLIB ? 8 + (*packed->bytes.data >> 4) : MAX_WBITS;
}

bool packed_refill(const struct packed *packed, const struct unpacked *unpacked,
                   const uint8_t *text, uint8_t *out)
{
    struct body body = {unpacked->body_start, unpacked->used - trailer_size(unpacked)};
    if (packed->codec == CODEC_ZSTD || unpacked->is_too_large || body.end <= body.start)
        return false;
    memcpy(out, packed->bytes.data, unpacked->used);
    write_checksum(unpacked, text, out + body.end);
    // First try to keep the stops, since a program that reads piece by piece may diverge without
    // them.
    for (size_t stops = unpacked->stops.count;; stops = 0) {
        segment_list segments = split_at_stops(packed, unpacked, body, stops, text, out);
        bool fits = packed->codec == CODEC_DEFLATE
                        ? deflate_segments(&segments, window_bits_of(packed, unpacked))
                        : brotli_segments(&segments, unpacked->text.size);
        free(segments.items);
        if (fits || !stops)
            return fits;
    }
}
