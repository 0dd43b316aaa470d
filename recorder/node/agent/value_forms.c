// The format is described in V8's src/objects/value-serializer.cc.
#include "recorder/node/agent/value_forms.h"
#include "recorder/node/versions/v8_serializer.h"

#include <limits.h>
#include <math.h>
#include <string.h>

enum { VARINT_BITS = 7, VARINT_MORE = 0x80 };

struct walk {
    struct serialized_value value;
    size_t at, next_part;
    bool failed; // the first failure sticks, and ends every loop

    // Either the forms are read,
    FILE *forms_out;
    uint8_t unwritten_forms;
    // or they are applied.
    const uint8_t *forms;
    size_t forms_size;
    FILE *out;

    size_t form_count;
};

// Takes whether the next value has its second form, and gives whether it is to have that.
static bool choose_form(struct walk *walk, bool second)
{
    size_t byte = walk->form_count / CHAR_BIT, bit = walk->form_count % CHAR_BIT;
    walk->form_count++;
    if (!walk->forms_out)
        return byte < walk->forms_size ? walk->forms[byte] >> bit & 1 : second;
    walk->unwritten_forms |= second << bit;
    if (bit == CHAR_BIT - 1) {
        fputc_unlocked(walk->unwritten_forms, walk->forms_out);
        walk->unwritten_forms = 0;
    }
    return second;
}

// NULL if there are not so many.
static const uint8_t *take(struct walk *walk, size_t size)
{
    walk->failed |= size > walk->value.end - walk->at;
    if (walk->failed)
        return NULL;
    walk->at += size;
    return walk->value.bytes + walk->at - size;
}

static uint8_t take_byte(struct walk *walk)
{
    const uint8_t *byte = take(walk, 1);
    return byte ? *byte : 0;
}

static uint64_t take_varint(struct walk *walk)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < sizeof number * CHAR_BIT; shift += VARINT_BITS) {
        uint8_t byte = take_byte(walk);
        number |= (uint64_t)(byte & (VARINT_MORE - 1)) << shift;
        if (!(byte & VARINT_MORE))
            break;
    }
    return number;
}

static bool next_is(const struct walk *walk, enum tag tag)
{
    return walk->at < walk->value.end && walk->value.bytes[walk->at] == tag;
}

static void put(struct walk *walk, const void *bytes, size_t size)
{
    if (walk->out && bytes)
        fwrite_unlocked(bytes, 1, size, walk->out);
}

static void put_byte(struct walk *walk, uint8_t byte)
{
    put(walk, &byte, 1);
}

static void put_varint(struct walk *walk, uint64_t number)
{
    for (; number >= VARINT_MORE; number >>= VARINT_BITS)
        put_byte(walk, (uint8_t)number | VARINT_MORE);
    put_byte(walk, (uint8_t)number);
}

static void put_integer(struct walk *walk, int32_t number)
{
    put_byte(walk, TAG_INTEGER);
    put_varint(walk, (uint32_t)number << 1 ^ (number < 0 ? UINT32_MAX : 0));
}

static void copy(struct walk *walk, size_t size)
{
    put(walk, take(walk, size), size);
}

static uint64_t copy_varint(struct walk *walk)
{
    uint64_t number = take_varint(walk);
    put_varint(walk, number);
    return number;
}

static double take_number(struct walk *walk, enum tag tag)
{
    if (tag == TAG_INTEGER) {
        uint32_t zigzag = (uint32_t)take_varint(walk);
        return (int32_t)(zigzag >> 1 ^ -(zigzag & 1));
    }
    double number = 0;
    const uint8_t *bytes = take(walk, sizeof number);
    if (bytes)
        memcpy(&number, bytes, sizeof number);
    return number;
}

static void put_number(struct walk *walk, double number, bool as_double)
{
    bool is_integer = number >= INT32_MIN && number <= INT32_MAX && number == (int32_t)number &&
                      (number != 0 || !signbit(number));
    if (is_integer && !as_double) {
        put_integer(walk, (int32_t)number);
        return;
    }
    put_byte(walk, TAG_DOUBLE);
    put(walk, &number, sizeof number);
}

// Wide characters start at an even offset.
static void put_wide_header(struct walk *walk, size_t size)
{
    size_t offset = walk->value.start + (size_t)ftell(walk->out) + 2;
    for (size_t rest = size; rest >= VARINT_MORE; rest >>= VARINT_BITS)
        offset++;
    if (offset % 2)
        put_byte(walk, TAG_PADDING);
    put_byte(walk, TAG_WIDE_STRING);
    put_varint(walk, size);
}

static void walk_string(struct walk *walk, size_t width)
{
    size_t size = take_varint(walk);
    const uint8_t *bytes = take(walk, size);
    bool wide = choose_form(walk, width == 2);
    if (!bytes || !walk->out)
        return;
    for (size_t i = 1; width == 2 && !wide && i < size; i += 2)
        wide = bytes[i] != 0;
    if (wide) {
        put_wide_header(walk, size / width * 2);
    } else {
        put_byte(walk, TAG_NARROW_STRING);
        put_varint(walk, size / width);
    }
    if (wide == (width == 2)) {
        put(walk, bytes, size);
        return;
    }
    for (size_t i = 0; i < size; i += width) {
        put_byte(walk, bytes[i]);
        if (wide)
            put_byte(walk, 0);
    }
}

// The recursion is no deeper than V8's own was.
// NOLINTBEGIN(misc-no-recursion)
static void walk_value(struct walk *walk);

// A sparse array has its indices as keys, before any named property. Only an array without holes
// can have been dense in the other run.
static void walk_array(struct walk *walk, bool is_sparse)
{
    bool sparse = choose_form(walk, is_sparse);
    put_byte(walk, sparse ? TAG_SPARSE_ARRAY : TAG_DENSE_ARRAY);
    uint64_t length = copy_varint(walk), elements = 0, named = 0;
    for (; !walk->failed && elements < length; elements++) {
        if (is_sparse && !next_is(walk, TAG_INTEGER) && !next_is(walk, TAG_DOUBLE))
            break;
        double index = is_sparse ? take_number(walk, take_byte(walk)) : (double)elements;
        if (sparse)
            put_number(walk, index, false);
        walk_value(walk);
    }
    walk->failed |= !sparse && elements < length;
    for (; !walk->failed && !next_is(walk, is_sparse ? TAG_SPARSE_END : TAG_DENSE_END); named++) {
        walk_value(walk);
        walk_value(walk);
    }
    take_byte(walk);
    take_varint(walk);
    put_byte(walk, sparse ? TAG_SPARSE_END : TAG_DENSE_END);
    put_varint(walk, sparse ? elements + named : named);
    copy_varint(walk);
}

static void walk_members(struct walk *walk, enum tag end)
{
    while (!walk->failed && !next_is(walk, end))
        walk_value(walk);
    copy(walk, 1);
    copy_varint(walk);
}

static void walk_error(struct walk *walk)
{
    for (uint64_t field = 0; !walk->failed && field != ERROR_END;) {
        field = copy_varint(walk);
        if (field == ERROR_MESSAGE || field == ERROR_STACK || field == ERROR_CAUSE)
            walk_value(walk);
    }
}

// The next part, if it starts before `end`.
static const struct serialized_part *take_part(struct walk *walk, size_t end)
{
    if (walk->next_part == walk->value.part_count ||
        walk->value.parts[walk->next_part].start >= end)
        return NULL;
    return &walk->value.parts[walk->next_part++];
}

static void walk_host_object(struct walk *walk)
{
    const struct serialized_part *host = take_part(walk, walk->at);
    if (!host || !host->is_host) {
        walk->failed = true;
        return;
    }
    for (const struct serialized_part *inner; (inner = take_part(walk, host->end));) {
        copy(walk, inner->start - walk->at);
        walk->failed |= inner->end < walk->at || inner->end > walk->value.end;
        if (walk->failed)
            return;
        size_t outer_end = walk->value.end;
        walk->value.end = inner->end; // what the host wrote next may look like a tag
        walk_value(walk);
        walk->value.end = outer_end;
    }
    copy(walk, host->end - walk->at);
}

// For the values that have one form only.
static void walk_contents(struct walk *walk, enum tag tag)
{
    switch (tag) {
    case TAG_UNDEFINED:
    case TAG_NULL:
    case TAG_TRUE:
    case TAG_FALSE:
    case TAG_TRUE_OBJECT:
    case TAG_FALSE_OBJECT:
        break;
    case TAG_REFERENCE:
    case TAG_TRANSFERRED_BUFFER:
    case TAG_SHARED_BUFFER:
        copy_varint(walk);
        break;
    case TAG_DATE:
    case TAG_NUMBER_OBJECT:
        copy(walk, sizeof(double));
        break;
    case TAG_BIGINT:
    case TAG_BIGINT_OBJECT:
        copy(walk, copy_varint(walk) >> 1); // the lowest bit is the sign
        break;
    case TAG_BUFFER:
    case TAG_IMMUTABLE_BUFFER:
        copy(walk, copy_varint(walk));
        break;
    case TAG_RESIZABLE_BUFFER: {
        size_t size = copy_varint(walk);
        copy_varint(walk);
        copy(walk, size);
        break;
    }
    case TAG_STRING_OBJECT:
        walk_value(walk);
        break;
    case TAG_REGEXP:
        walk_value(walk);
        copy_varint(walk);
        break;
    case TAG_OBJECT:
        walk_members(walk, TAG_OBJECT_END);
        break;
    case TAG_MAP:
        walk_members(walk, TAG_MAP_END);
        break;
    case TAG_SET:
        walk_members(walk, TAG_SET_END);
        break;
    case TAG_ERROR:
        walk_error(walk);
        break;
    case TAG_HOST_OBJECT:
        walk_host_object(walk);
        break;
    default:
        walk->failed = true;
    }
}

static bool may_be_buffer(enum tag tag)
{
    return tag == TAG_BUFFER || tag == TAG_IMMUTABLE_BUFFER || tag == TAG_RESIZABLE_BUFFER ||
           tag == TAG_TRANSFERRED_BUFFER || tag == TAG_SHARED_BUFFER || tag == TAG_REFERENCE;
}

static void walk_value(struct walk *walk)
{
    if (next_is(walk, TAG_PADDING))
        walk->at++;
    enum tag tag = take_byte(walk);
    if (tag == TAG_INTEGER || tag == TAG_DOUBLE) {
        double number = take_number(walk, tag);
        put_number(walk, number, choose_form(walk, tag == TAG_DOUBLE));
    } else if (tag == TAG_NARROW_STRING || tag == TAG_WIDE_STRING) {
        walk_string(walk, tag == TAG_WIDE_STRING ? 2 : 1);
    } else if (tag == TAG_DENSE_ARRAY || tag == TAG_SPARSE_ARRAY) {
        walk_array(walk, tag == TAG_SPARSE_ARRAY);
    } else {
        put_byte(walk, tag);
        walk_contents(walk, tag);
    }

    // A typed array is its buffer, followed by this.
    if (may_be_buffer(tag) && next_is(walk, TAG_VIEW)) {
        copy(walk, 1);
        for (int i = 0; i < VIEW_FIELDS; i++)
            copy_varint(walk);
    }
}
// NOLINTEND(misc-no-recursion)

void value_forms_read(struct serialized_value value, FILE *forms)
{
    struct walk walk = {.value = value, .at = value.start, .forms_out = forms};
    walk_value(&walk);
    fputc_unlocked(walk.unwritten_forms, forms);
}

bool value_forms_apply(struct serialized_value value, const uint8_t *forms, size_t size, FILE *out)
{
    struct walk walk = {
        .value = value, .at = value.start, .forms = forms, .forms_size = size, .out = out};
    walk_value(&walk);
    return !walk.failed && walk.at == value.end;
}
