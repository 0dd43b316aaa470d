// The encoding of events. It needs no library and allocates nothing, because the agents use it too.
//
//   event = varint(sequence - that of the stream's previous event, or 0) varint(kind) field* END
//   field = INTEGER zigzag-varint | BYTES varint(size) byte* | BLOB varint(id)
//
// Fields describe themselves, so the store can move bytes into blobs without knowing any kind.
// What a kind and its fields mean is up to the boundary rules that the process was recorded under.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum field_type { FIELD_END, FIELD_INTEGER, FIELD_BYTES, FIELD_BLOB };

enum { VARINT_MAX_SIZE = 10 };

struct field {
    enum field_type type;
    int64_t integer; // the value, or the blob's id
    const uint8_t *data;
    size_t size;
};

struct event {
    uint64_t sequence; // from 1; orders all events of all processes
    uint64_t kind;
    const uint8_t *fields; // encoded, with their END
    size_t size;
};

// Reads untrusted bytes. The first fault sticks, and all later reads give zero or END, so a caller
// reads all that it wants and checks `failed` once.
struct decoder {
    const uint8_t *at, *end;
    bool failed;
};

// Each encoder returns the end of what it wrote.
static inline uint8_t *encode_varint(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

// Writes at most 1 + VARINT_MAX_SIZE bytes: all of a field but the data of FIELD_BYTES.
static inline uint8_t *encode_field_head(uint8_t *out, struct field field)
{
    uint64_t integer = (uint64_t)field.integer;
    *out++ = (uint8_t)field.type;
    if (field.type == FIELD_INTEGER)
        return encode_varint(out, integer << 1 ^ (0 - (integer >> 63)));
    if (field.type == FIELD_END)
        return out;
    return encode_varint(out, field.type == FIELD_BYTES ? field.size : integer);
}

uint64_t decode_long_varint(struct decoder *decoder);

static inline uint64_t decode_varint(struct decoder *decoder)
{
    if (decoder->at < decoder->end && *decoder->at < 0x80 && !decoder->failed)
        return *decoder->at++;
    return decode_long_varint(decoder);
}

static inline struct field decode_field(struct decoder *decoder)
{
    uint64_t type = decode_varint(decoder);
    if (type == FIELD_END)
        return (struct field){.type = FIELD_END};

    uint64_t number = decode_varint(decoder);
    if (type > FIELD_BLOB || (type == FIELD_BYTES && number > (size_t)(decoder->end - decoder->at)))
        decoder->failed = true;
    if (decoder->failed)
        return (struct field){.type = FIELD_END};

    struct field field = {.type = (enum field_type)type, .integer = (int64_t)number};
    if (type == FIELD_INTEGER)
        field.integer = (int64_t)(number >> 1 ^ (0 - (number & 1)));
    if (type == FIELD_BYTES) {
        field.data = decoder->at;
        field.size = number;
        decoder->at += number;
    }
    return field;
}

// Reads a whole event. On entry `event->sequence` is that of the stream's previous event.
bool decode_event(struct decoder *decoder, struct event *event);

static inline struct decoder event_fields(const struct event *event)
{
    return (struct decoder){.at = event->fields, .end = event->fields + event->size};
}
