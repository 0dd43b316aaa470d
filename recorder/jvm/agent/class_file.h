// Writes class files. It adds ticks (see ticks.c) to the program's classes, and helps to build the
// agent's own.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

// Numbers are big-endian.
void class_file_put_u2(FILE *out, unsigned value);
void class_file_put_u4(FILE *out, uint32_t value);
void class_file_put_utf8(FILE *out, const char *text); // a whole constant

// Gives a copy in which each backward branch and each recursive method calls tick() of
// `ticks_class`, and updates `*size`. The caller frees the copy. Gives NULL if the class needs no
// tick, or is malformed.
uint8_t *class_file_add_ticks(const uint8_t *bytes, size_t *size, const char *ticks_class);
