// The one error convention outside the agent: a function that can fail takes a `struct error *`
// last, returns false (or NULL), and leaves a sentence there that names the cause.
#pragma once

#include <stdbool.h>

struct error {
    char text[4096];
};

// Always returns false, so that a caller can `return fail(...)`. An argument may be `error->text`.
__attribute__((format(printf, 2, 3))) bool fail(struct error *error, const char *format, ...);

// The same, with ": " and the text of errno added.
__attribute__((format(printf, 2, 3))) bool fail_errno(struct error *error, const char *format, ...);
