// Reads and writes class files, which may be malformed. It gives the code of each method to a
// function that adds ticks (see ticks.c), and helps to build the agent's own classes.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

enum { CLASS_FILE_MOST = 0xffff, CLASS_FILE_HANDLER_SIZE = 8 };

// Numbers are big-endian.
void class_file_put_u2(FILE *out, unsigned value);
void class_file_put_u4(FILE *out, uint32_t value);
void class_file_put_utf8(FILE *out, const char *text); // a whole constant
void class_file_set_u2(uint8_t *at, size_t value);

// After the first read past the end, all reads give NULL or 0.
struct class_input {
    const uint8_t *at, *end;
    bool failed;
};

const uint8_t *class_input_take(struct class_input *input, size_t size);
uint32_t class_input_number(struct class_input *input, size_t size);

struct constant_pool {
    const uint8_t **constants; // each at its tag, or NULL
    unsigned count;
    unsigned tick, tick_many; // the added constants for tick() and tick(int)
};

// The caller has set the count, and made room for that many.
void class_file_read_constants(struct class_input *input, struct constant_pool *pool);

struct class_text {
    const char *bytes; // with no NUL at the end
    size_t size;
};

// The text is empty if that constant is something else.
struct class_text class_file_text(const struct constant_pool *pool, unsigned index);
bool class_file_text_is(const struct constant_pool *pool, unsigned index, const char *text);

// The indexes of three texts. They are 0 if the constant is not a method's.
struct method_reference {
    unsigned class, name, type;
};

struct method_reference class_file_method(const struct constant_pool *pool, unsigned index);

// A method's Code attribute.
struct method_code {
    const struct constant_pool *pool;
    unsigned name, type; // the indexes of the method's
    unsigned most_stack, most_locals;
    const uint8_t *code, *handlers;
    size_t size, handler_count;
    struct class_input attributes; // from their count on
};

// Says whether a line starts, or a try block starts or ends, after `from` and no later than `to`.
bool class_file_has_boundary(const struct method_code *method, size_t from, size_t to);

// Writes a new Code attribute, from its length on. To leave the method as it is, it writes nothing
// and gives false.
typedef bool code_writer(FILE *out, const struct method_code *method, const void *context);

// Gives a copy of a class whose methods may call those of `ticks_class`, and updates `*size`. The
// caller frees the copy. Gives NULL if no method has changed, or the class is malformed.
uint8_t *class_file_rewrite(const uint8_t *bytes, size_t *size, const char *ticks_class,
                            code_writer *write, const void *context);
