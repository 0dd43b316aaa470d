// V8's serializer has two *forms* for some values: a whole number is an integer or a double, a
// string has one byte for each character or two, and an array is dense or sparse. It takes the one
// that matches the value in the heap, which depends on the compilers and on what they have learnt.
//
// This module reads the forms out of serialized bytes, as one bit for each number, string and
// array, and writes equal values again in given forms. The bits hold none of the program's data.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

// A host object is whatever Node or the program wrote for it, so its bounds have to be given.
struct serialized_part {
    size_t start, end;
    bool is_host; // or else it is a value that was written inside a host object
};

// One value, from `start` to `end` of `bytes`. The parts are in the order of their starts.
struct serialized_value {
    const uint8_t *bytes;
    size_t start, end;
    const struct serialized_part *parts;
    size_t part_count;
};

// Writes the bits to `forms`, up to the first byte that it does not understand.
void value_forms_read(struct serialized_value value, FILE *forms);

// Writes the bytes that are to stand from `value.start` on. Gives false if it did not understand
// all.
bool value_forms_apply(struct serialized_value value, const uint8_t *forms, size_t size, FILE *out);
