// JDWP's encoding, in which numbers are big-endian and every id has 8 bytes.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COMMAND(set, number) ((set) << 8 | (number))

enum jdwp_error {
    JDWP_NONE,
    JDWP_INVALID_THREAD = 10,
    JDWP_INVALID_OBJECT = 20,
    JDWP_INVALID_CLASS = 21,
    JDWP_INVALID_METHOD = 23,
    JDWP_INVALID_FIELD = 25,
    JDWP_INVALID_FRAME = 30,
    JDWP_NO_MORE_FRAMES = 31,
    JDWP_OPAQUE_FRAME = 32,
    JDWP_NOT_IMPLEMENTED = 99,
    JDWP_ABSENT_INFORMATION = 101,
    JDWP_ILLEGAL_ARGUMENT = 103,
    JDWP_INTERNAL = 113,
    JDWP_INVALID_INDEX = 503,
    JDWP_INVALID_LENGTH = 504,
    JDWP_INVALID_COUNT = 512,
};

enum jdwp_event {
    JDWP_STEP = 1,
    JDWP_BREAKPOINT,
    JDWP_EXCEPTION = 4,
    JDWP_THREAD_START = 6,
    JDWP_THREAD_DEATH,
    JDWP_CLASS_PREPARE,
    JDWP_CLASS_UNLOAD,
    JDWP_FIELD_ACCESS = 20,
    JDWP_FIELD_MODIFICATION,
    JDWP_METHOD_ENTRY = 40,
    JDWP_METHOD_EXIT,
    JDWP_METHOD_RESULT, // the same, with what it returns
    JDWP_VM_START = 90,
    JDWP_VM_DEATH = 99,
};

enum jdwp_suspend { JDWP_SUSPEND_NONE, JDWP_SUSPEND_THREAD, JDWP_SUSPEND_ALL };

// Reads a packet. After a read past the end, `failed` stays set and all reads give zeros.
struct wire {
    const uint8_t *at, *end;
    bool failed;
};

static inline const uint8_t *wire_take(struct wire *in, size_t size)
{
    in->failed |= size > (size_t)(in->end - in->at);
    if (in->failed)
        return NULL;
    in->at += size;
    return in->at - size;
}

static inline uint64_t wire_number(struct wire *in, size_t size)
{
    uint64_t number = 0;
    for (const uint8_t *at = wire_take(in, size); at && size--;)
        number = number << 8 | *at++;
    return number;
}

static inline uint64_t wire_id(struct wire *in)
{
    return wire_number(in, 8);
}

static inline int32_t wire_int(struct wire *in)
{
    return (int32_t)wire_number(in, 4);
}

// Takes bytes that have their size before them.
static inline struct wire wire_block(struct wire *in)
{
    size_t size = wire_number(in, 4);
    const uint8_t *at = wire_take(in, size);
    return at ? (struct wire){.at = at, .end = at + size} : (struct wire){0};
}

// Collects what is written to `file`. The other two fields are valid after a flush.
struct wire_writer {
    FILE *file;
    char *data;
    size_t size;
};

static inline void wire_writer_open(struct wire_writer *writer)
{
    writer->file = open_memstream(&writer->data, &writer->size);
    if (!writer->file)
        abort();
}

// Gives all that has been written. It is valid until the next write.
static inline struct wire wire_written(struct wire_writer *writer)
{
    fflush(writer->file);
    const uint8_t *data = (const uint8_t *)writer->data;
    return (struct wire){.at = data, .end = data + writer->size};
}

static inline void wire_writer_close(struct wire_writer *writer)
{
    fclose(writer->file);
    free(writer->data);
}

static inline size_t wire_left(struct wire in)
{
    return (size_t)(in.end - in.at);
}

static inline void put_wire(FILE *out, struct wire bytes)
{
    if (bytes.at)
        fwrite(bytes.at, 1, wire_left(bytes), out);
}

static inline void put_number(FILE *out, uint64_t number, int size)
{
    while (size--)
        fputc((int)(number >> 8 * size & 0xff), out);
}

static inline void put_id(FILE *out, uint64_t id)
{
    put_number(out, id, 8);
}

static inline void put_int(FILE *out, int64_t number)
{
    put_number(out, (uint64_t)number, 4);
}

static inline void put_block(FILE *out, struct wire bytes)
{
    put_int(out, (int64_t)wire_left(bytes));
    put_wire(out, bytes);
}

// JDWP's strings are standard UTF-8, and a JVM's are modified UTF-8. That has two bytes for U+0000,
// and three for each half of a surrogate pair.

// Gives modified UTF-8, which the caller frees.
static inline char *wire_text(struct wire *in)
{
    struct wire bytes = wire_block(in);
    struct wire_writer text;
    wire_writer_open(&text);
    for (const uint8_t *at = bytes.at; at < bytes.end; at++) {
        if (*at >= 0xf0 && bytes.end - at >= 4) {
            uint32_t beyond = ((at[0] & 7U) << 18 | (at[1] & 0x3fU) << 12 | (at[2] & 0x3fU) << 6 |
                               (at[3] & 0x3fU)) -
                              0x10000;
            put_number(text.file, 0xeda080 | (beyond >> 16 & 0xf) << 8 | (beyond >> 10 & 0x3f), 3);
            put_number(text.file, 0xedb080 | (beyond >> 6 & 0xf) << 8 | (beyond & 0x3f), 3);
            at += 3;
        } else if (*at) {
            fputc(*at, text.file);
        } else {
            put_number(text.file, 0xc080, 2);
        }
    }
    fclose(text.file);
    return text.data;
}

static inline bool starts_with_surrogate(const uint8_t *at, uint8_t half)
{
    return at[0] == 0xed && (at[1] & 0xf0) == half && at[2];
}

// Takes modified UTF-8, or NULL for an empty string.
static inline void put_text(FILE *out, const char *text)
{
    const uint8_t *at = (const uint8_t *)(text ? text : "");
    uint8_t *bytes = malloc(strlen((const char *)at) + 1), *end = bytes;
    if (!bytes)
        abort();
    while (*at) {
        if (starts_with_surrogate(at, 0xa0) && starts_with_surrogate(at + 3, 0xb0)) {
            uint32_t code = 0x10000 + ((at[1] & 0xfU) << 16 | (at[2] & 0x3fU) << 10 |
                                       (at[4] & 0xfU) << 6 | (at[5] & 0x3fU));
            *end++ = (uint8_t)(0xf0 | code >> 18);
            for (int shift = 12; shift >= 0; shift -= 6)
                *end++ = (uint8_t)(0x80 | (code >> shift & 0x3f));
            at += 6;
        } else if (at[0] == 0xc0 && at[1] == 0x80) {
            *end++ = 0;
            at += 2;
        } else {
            *end++ = *at++;
        }
    }
    put_block(out, (struct wire){.at = bytes, .end = end});
    free(bytes);
}
