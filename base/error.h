// The one error convention outside the agents: a function that can fail takes a `struct error *`
// last, returns false (or NULL), and leaves there a code and a sentence that names the cause.
// Callers tell errors apart by the code, and show the sentence.
#pragma once

#include <stdbool.h>

enum error_code {
    ERROR_OTHER,
    ERROR_INVALID,       // the user's input is wrong, such as a point that the run does not have
    ERROR_UNSUPPORTED,   // this runtime, or this machine, cannot do that
    ERROR_NOT_INSTALLED, // the recorded Node or JDK is not on this machine
    ERROR_INTERRUPTED,   // a client cancelled the work, or its time ran out
    ERROR_DIVERGED,      // the replay did not do what the tape says
    ERROR_KILLED,        // something else ended a replay process, so another try may succeed
};

struct error {
    char text[4096];
    enum error_code code;
};

// Each of these returns false, so that a caller can `return fail(...)`.

// The code becomes ERROR_OTHER.
__attribute__((format(printf, 2, 3))) bool fail(struct error *error, const char *format, ...);

// The same, with ": " and the text of errno added.
__attribute__((format(printf, 2, 3))) bool fail_errno(struct error *error, const char *format, ...);

__attribute__((format(printf, 3, 4))) bool fail_as(struct error *error, enum error_code code,
                                                   const char *format, ...);

// Puts a text and ": " before the sentence of an earlier failure, and keeps its code.
__attribute__((format(printf, 2, 3))) bool fail_context(struct error *error, const char *format,
                                                        ...);
