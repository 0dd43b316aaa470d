// Writes class files: the program's, with a tick in each loop, and small ones of our own.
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
// `ticks_class`, for the caller to free. Gives NULL if it has neither, or is malformed.
uint8_t *class_file_add_ticks(const uint8_t *bytes, size_t *size, const char *ticks_class);
