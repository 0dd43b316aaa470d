// Finds the parts of a class file, without copying them. The bytes may be malformed.
#pragma once

#include "recorder/jvm/agent/class_file.h"

struct byte_span {
    const uint8_t *at; // or NULL
    size_t size;
};

// The parts of a Code attribute. A table is given as its rows, and a stack map with its count.
struct code_view {
    struct byte_span whole; // without the attribute's name and length
    unsigned max_stack, max_locals;
    struct byte_span instructions, handlers, attributes, variables, stack_map;
};

enum { HANDLER_ROW = 8, VARIABLE_ROW = 10 };

struct method_view {
    unsigned name, type; // constants
    struct code_view code;
};

struct class_view {
    struct constant_pool pool;
    const uint8_t *constants_end;
    struct byte_span name;
    struct method_view *methods;
    unsigned method_count;
};

// Gives false if the class is malformed. Close the view in either case.
bool class_view_open(struct class_view *view, const uint8_t *bytes, size_t size);
void class_view_close(struct class_view *view);

static inline unsigned big_endian_u2(const uint8_t *at)
{
    return (unsigned)at[0] << 8 | at[1];
}
