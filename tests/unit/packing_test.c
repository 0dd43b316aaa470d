// Seeded random texts with a secret are packed, refilled with a stand-in, and found again in
// pieces.
#include "replayer/redact/packing.h"
#include "replayer/redact/swaps.h"

#include <brotli/encode.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

// It needs those before it.
#include <cmocka.h>

enum { ROUNDS = 150, SECRET_SIZE = 40, LONGEST_TEXT = 3000 };

static unsigned seed;

static size_t draw(size_t limit)
{
    return (size_t)rand_r(&seed) % limit;
}

static void fill_randomly(uint8_t *bytes, size_t size)
{
    while (size--)
        *bytes++ = (uint8_t)draw(256);
}

// Gives where its secret is.
static size_t make_text(struct buffer *text)
{
    static const char *const words[] = {"{\"id\":", "7,", "\"name\":", "\"shop\"",
                                        "}",        " ",  "true"};
    for (size_t size = draw(LONGEST_TEXT); text->size < size;) {
        const char *word = words[draw(COUNT_OF(words))];
        buffer_append(text, word, strlen(word));
    }
    buffer_extend(text, SECRET_SIZE);
    size_t at = draw(text->size - SECRET_SIZE + 1);
    for (size_t i = 0; i < SECRET_SIZE; i++)
        text->data[at + i] = (uint8_t)('0' + draw(75));
    return at;
}

static struct packed pack_text(struct buffer text, unsigned kind)
{
    static const int window_bits[] = {-MAX_WBITS, MAX_WBITS, 16 + MAX_WBITS};
    struct packed packed = {.codec = kind < 3 ? CODEC_DEFLATE : CODEC_BROTLI};
    size_t size = 2 * text.size + 100;
    uint8_t *out = buffer_extend(&packed.bytes, size);
    if (packed.codec == CODEC_BROTLI) {
        assert_true(
            BrotliEncoderCompress(5, 22, BROTLI_MODE_GENERIC, text.size, text.data, &size, out));
    } else {
        z_stream stream = {.next_in = text.data,
                           .avail_in = (uInt)text.size,
                           .next_out = out,
                           .avail_out = (uInt)size};
        deflateInit2(&stream, (int)draw(7), Z_DEFLATED, window_bits[kind % 3], 8,
                     Z_DEFAULT_STRATEGY);
        assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
        size = stream.total_out;
        deflateEnd(&stream);
    }
    packed.bytes.size = size;
    return packed;
}

static void a_stand_in_fills_the_same_bytes(void **state)
{
    int refused = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct buffer text = {0};
        size_t at = make_text(&text);
        struct packed packed = pack_text(text, round % 4);
        struct unpacked before = packed_open(&packed);
        assert_true(before.has_ended);
        assert_memory_equal(before.text.data, text.data, text.size);
        for (size_t i = 0; i < SECRET_SIZE; i++)
            text.data[at + i] = (uint8_t) "defaced1"[i % 8];
        struct packed refilled = {.codec = packed.codec};
        if (packed_refill(&packed, &before, text.data,
                          buffer_extend(&refilled.bytes, packed.bytes.size))) {
            struct unpacked after = packed_open(&refilled);
            assert_true(after.has_ended);
            assert_int_equal(after.used, packed.bytes.size);
            assert_int_equal(after.text.size, text.size);
            assert_memory_equal(after.text.data, text.data, text.size);
            unpacked_free(&after);
        } else {
            refused++;
        }
        packed_free(&refilled);
        unpacked_free(&before);
        packed_free(&packed);
        free(text.data);
    }
    assert_in_range(refused, 0, ROUNDS / 20);
}

static void damaged_bytes_are_unpacked_as_far_as_they_go(void **state)
{
    for (int round = 0; round < ROUNDS; round++) {
        struct buffer text = {0};
        make_text(&text);
        struct packed packed = pack_text(text, round % 4);
        packed.bytes.data[draw(packed.bytes.size)] ^= 1 << draw(8);
        packed.bytes.size = 1 + draw(packed.bytes.size);
        ARRAY_PUSH(&packed.stops, 1 + draw(packed.bytes.size));
        struct unpacked unpacked = packed_open(&packed);
        assert_in_range(unpacked.used, 0, packed.bytes.size);
        uint8_t *out = allocate(unpacked.used);
        if (unpacked.text.size)
            packed_refill(&packed, &unpacked, unpacked.text.data, out);
        free(out);
        unpacked_free(&unpacked);
        packed_free(&packed);
        free(text.data);
    }
}

// Each piece is alone in a read, or is a chunk of HTTP among others.
static void swapped_bytes_are_found_in_pieces(void **state)
{
    enum { SIZE = 600, SHORTEST_PIECE = 12 };
    for (int round = 0; round < 10 * ROUNDS; round++) {
        uint8_t old[SIZE], new[SIZE];
        fill_randomly(old, SIZE);
        fill_randomly(new, SIZE);
        struct swaps *swaps = swaps_create();
        swaps_add(swaps, old, new, SIZE, false);
        const char *frame = round % 2 ? "\r\n1f\r\n" : "";
        for (size_t at = 0, size; at < SIZE; at += size) {
            size = SHORTEST_PIECE + draw(200);
            size = at + size + SHORTEST_PIECE > SIZE ? SIZE - at : size;
            struct buffer read[2] = {0};
            for (int i = 0; i < 2; i++) {
                buffer_append(&read[i], frame, strlen(frame));
                buffer_append(&read[i], (i ? new : old) + at, size);
                buffer_append(&read[i], frame, strlen(frame));
            }
            swaps_apply(swaps, read[0].data, read[0].size);
            assert_memory_equal(read[0].data, read[1].data, read[0].size);
            free(read[0].data);
            free(read[1].data);
        }
        swaps_free(swaps);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stand_in_fills_the_same_bytes),
        cmocka_unit_test(damaged_bytes_are_unpacked_as_far_as_they_go),
        cmocka_unit_test(swapped_bytes_are_found_in_pieces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
