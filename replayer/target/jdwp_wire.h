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
    JDWP_NOT_IMPLEMENTED = 99,
    JDWP_ABSENT_INFORMATION = 101,
    JDWP_ILLEGAL_ARGUMENT = 103,
    JDWP_INTERNAL = 113,
    JDWP_INVALID_INDEX = 503,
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

// The caller frees it.
static inline char *wire_text(struct wire *in)
{
    size_t size = wire_number(in, 4);
    const char *text = (const char *)wire_take(in, size);
    return strndup(text ? text : "", size);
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

static inline void put_text(FILE *out, const char *text)
{
    put_int(out, text ? (int64_t)strlen(text) : 0);
    fputs(text ? text : "", out);
}
