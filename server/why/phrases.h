// Puts single operations into words. Each function adds to a text, in which code stands between
// backticks.
#pragma once

#include "server/why/inquiry.h"

#include <stdio.h>

void phrase_value(FILE *text, const struct inquiry *inquiry, uint32_t operation); // 12
void phrase_place(FILE *text, struct inquiry *inquiry, uint32_t operation);       // cart.js:12
void phrase_callee(FILE *text, struct inquiry *inquiry, uint32_t call);           // `sort`

// Adds "`limit` (12)", or only the value if it has no name.
void phrase_input(FILE *text, struct inquiry *inquiry, uint32_t value, uint32_t use);

// Adds "`limit`" or "element 3" for what a read or a write is about.
void phrase_member(FILE *text, const struct inquiry *inquiry, uint32_t operation);

// Adds "`before` (100) + 25".
void phrase_computation(FILE *text, struct inquiry *inquiry, uint32_t operation);

// Adds a whole clause, such as "`limit` was set to 1".
void phrase_operation(FILE *text, struct inquiry *inquiry, uint32_t operation);

// Says whether the operation is the read by which a `for…of` takes its element.
bool phrase_is_loops_element(struct inquiry *inquiry, uint32_t operation);

// A text that is being written. phrase_end() gives it, to be freed.
struct phrase {
    FILE *text;
    char *data;
    size_t size;
};

FILE *phrase_begin(struct phrase *phrase);
char *phrase_end(struct phrase *phrase);
