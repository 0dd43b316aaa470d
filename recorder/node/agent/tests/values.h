// Reads a test runner's objects without running any JavaScript, so that the program cannot tell. A
// getter or a proxy reads as missing. Each function takes NULL for a value that is missing.
#pragma once

#include "recorder/node/agent/heap.h"

// Follows names with dots between them, as "parent.title". NULL if it leads to undefined.
v8_handle js_get(v8_handle object, const char *path);

bool js_is_object(v8_handle value);
bool js_is_true(v8_handle value);
bool js_equals(v8_handle value, const char *text);
bool js_is_same_text(v8_handle a, v8_handle b);
bool js_starts_with(v8_handle value, const char *text);
char *js_copy(v8_handle value, char *text, size_t room); // empty unless it is a string
uint64_t js_hash_text(v8_handle value);                  // its top bit is set
int js_integer(v8_handle value);                         // 0 unless it is a small integer

uint32_t js_length(v8_handle array); // 0 unless it is an array
v8_handle js_item(v8_handle array, uint32_t index);

// The same for anything that is like an array, such as `arguments`.
v8_handle js_element(v8_handle object, uint32_t index);

#define JS_EACH(item, array)                                                                       \
    for (struct {                                                                                  \
             v8_handle of;                                                                         \
             uint32_t at;                                                                          \
         } item##_loop = {.of = (array)};                                                          \
         item##_loop.at < js_length(item##_loop.of); item##_loop.at++)                             \
        for (v8_handle item = js_item(item##_loop.of, item##_loop.at); item; (item) = NULL)

// A property that no JavaScript can see, and that lasts as long as its object.
v8_handle js_get_hidden(v8_handle object, const char *name);
void js_set_hidden(v8_handle object, const char *name, v8_handle value);

// Text that starts zeroed, and is cut at the length that a mark takes.
struct text {
    char *data; // NULL until something is added
    size_t size;
};

void text_add(struct text *text, const char *more);

// A NUL becomes U+2400, its picture. Any value but a string is described as V8 would in an error.
void text_add_value(struct text *text, v8_handle value);

// Adds a title of a test or of its group, after " > " unless it is the first.
void text_add_title(struct text *text, v8_handle title);

// Adds such as "TypeError: x is not a function", without colours.
void text_add_error(struct text *text, v8_handle error);

void text_free(struct text *text);

#define OWNED_TEXT(name) __attribute__((cleanup(text_free))) struct text name = {0}
