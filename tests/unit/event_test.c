// Properties of the event encoding, over seeded random input.
#include "tests/unit/store_support.h"

enum { TRIALS = 5000, MAX_FIELDS = 8 };

// Every length of varint is as likely as any other.
static uint64_t any_magnitude(uint64_t *seed)
{
    uint64_t bits = next_random(seed);
    return bits >> next_random(seed) % 64;
}

static struct field any_field(uint64_t *seed)
{
    static const uint8_t text[300] = "\x00\x01\x02\x03\x80\xff looks like fields";
    struct field field = {.type = FIELD_INTEGER + next_random(seed) % 3};
    if (field.type == FIELD_BYTES)
        return (struct field){
            .type = FIELD_BYTES, .data = text, .size = next_random(seed) % sizeof text};
    field.integer = (int64_t)any_magnitude(seed);
    if (field.type == FIELD_INTEGER && next_random(seed) % 2)
        field.integer = ~field.integer;
    return field;
}

static struct buffer encode_event(uint64_t delta, uint64_t kind, const struct field *fields)
{
    struct buffer out = {0};
    uint8_t head[2 * VARINT_MAX_SIZE];
    buffer_append(&out, head, (size_t)(encode_varint(encode_varint(head, delta), kind) - head));
    do
        append_field(&out, *fields);
    while (fields++->type != FIELD_END);
    return out;
}

static void fill_fields(struct field fields[MAX_FIELDS + 1], uint64_t *seed)
{
    size_t count = next_random(seed) % (MAX_FIELDS + 1);
    for (size_t i = 0; i < count; i++)
        fields[i] = any_field(seed);
    fields[count] = (struct field){.type = FIELD_END};
}

static void assert_fields(const struct event *event, const struct field *expected)
{
    struct decoder decoder = event_fields(event);
    do {
        struct field field = decode_field(&decoder);
        assert_int_equal(field.type, expected->type);
        assert_int_equal(field.size, expected->size);
        if (field.type == FIELD_BYTES)
            assert_memory_equal(field.data, expected->data, field.size);
        else
            assert_int_equal(field.integer, expected->integer);
    } while (expected++->type != FIELD_END);
    assert_false(decoder.failed);
    assert_ptr_equal(decoder.at, decoder.end);
}

static void events_survive_a_round_trip(void **state)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct field fields[MAX_FIELDS + 1];
        fill_fields(fields, &seed);
        uint64_t delta = any_magnitude(&seed), kind = any_magnitude(&seed);
        struct buffer encoded = encode_event(delta, kind, fields);
        struct decoder decoder = {.at = encoded.data, .end = encoded.data + encoded.size};
        struct event event = {.sequence = 40};
        assert_true(decode_event(&decoder, &event));
        assert_ptr_equal(decoder.at, decoder.end);
        assert_int_equal(event.sequence, 40 + delta);
        assert_int_equal(event.kind, kind);
        assert_fields(&event, fields);
        free(encoded.data);
    }
}

static void the_bytes_are_as_documented(void **state)
{
    struct field fields[] = {{FIELD_INTEGER, -2},
                             {FIELD_BYTES, .data = (const uint8_t *)"hi", .size = 2},
                             {FIELD_BLOB, 7},
                             {FIELD_END}};
    const uint8_t expected[] = {0x01, 0xac, 0x02, 0x01, 0x03, 0x02, 0x02, 'h', 'i', 0x03, 0x07, 0};
    struct buffer encoded = encode_event(1, 300, fields);
    assert_int_equal(encoded.size, sizeof expected);
    assert_memory_equal(encoded.data, expected, sizeof expected);
    free(encoded.data);
}

static void extreme_integers_survive(void **state)
{
    struct field fields[] = {
        {FIELD_INTEGER, INT64_MIN}, {FIELD_INTEGER, INT64_MAX}, {FIELD_INTEGER, -1}, {FIELD_END}};
    struct buffer encoded = encode_event(0, 0, fields);
    assert_fields(&(struct event){.fields = encoded.data + 2, .size = encoded.size - 2}, fields);
    free(encoded.data);
}

static void a_cut_event_is_refused(void **state)
{
    uint64_t seed = 2;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct field fields[MAX_FIELDS + 1];
        fill_fields(fields, &seed);
        struct buffer encoded = encode_event(1, any_magnitude(&seed), fields);
        struct decoder decoder = {.at = encoded.data,
                                  .end = encoded.data + next_random(&seed) % encoded.size};
        assert_false(decode_event(&decoder, &(struct event){0}));
        assert_int_equal(decode_varint(&decoder), 0);
        assert_int_equal(decode_field(&decoder).type, FIELD_END);
        free(encoded.data);
    }
}

static void noise_is_decoded_within_its_bounds(void **state)
{
    uint64_t seed = 3;
    int accepted = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        size_t size = next_random(&seed) % 40;
        uint8_t *noise = allocate(size);
        for (size_t i = 0; i < size; i++)
            noise[i] = (uint8_t)(next_random(&seed) & 0x83);
        struct decoder decoder = {.at = noise, .end = noise + size};
        for (struct event event = {0}; decode_event(&decoder, &event); accepted++)
            assert_true(event.fields > noise && event.fields + event.size <= noise + size);
        assert_true(decoder.at <= decoder.end);
        free(noise);
    }
    assert_true(accepted > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(events_survive_a_round_trip),
        cmocka_unit_test(the_bytes_are_as_documented),
        cmocka_unit_test(extreme_integers_survive),
        cmocka_unit_test(a_cut_event_is_refused),
        cmocka_unit_test(noise_is_decoded_within_its_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
