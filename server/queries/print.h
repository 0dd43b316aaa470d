// Prints the parts that many answers have. Text from a recording has its control characters made
// visible.
#pragma once

#include "base/terminal.h"
#include "replayer/queries/scope.h"

// Each prints nothing if there is no such string.
void print_string(FILE *file, const json_t *string);
void print_member(FILE *file, const json_t *object, const char *name);

// Prints an object's `url` and `line`, as in "lib/cart.js:12". The path starts from the folder that
// the scope's process started in. A native method has no line.
void print_location(FILE *file, const struct query_scope *scope, const json_t *object);

// Prints a frame's `function`, and then its location in brackets.
void print_frame(FILE *file, const struct query_scope *scope, const json_t *frame);

// Prints an item's `test` in brackets, unless the arguments have chosen one.
void print_test(FILE *file, const json_t *arguments, const json_t *item);

// Prints compact JSON, with as many digits as a time needs.
void print_json(FILE *file, const json_t *json);

// Prints an object, or each object of an array, as one line of JSON.
void print_json_lines(FILE *file, const json_t *items);

// Wraps JSON text so that print_json_lines() writes it unchanged, since jansson would respell its
// numbers. The wrapper must be a member of the item itself.
json_t *print_wrap_verbatim(const char *json);
const char *print_unwrap_verbatim(const json_t *wrapper); // or NULL if it is no wrapper
