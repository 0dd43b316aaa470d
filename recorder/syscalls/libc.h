// Helpers for the functions of libc that are recorded whole, by their results. Their system calls
// would not repeat in a replay, since they cache under locks of their own, load modules, or depend
// on addresses.
#pragma once

#include "recorder/syscalls/tape.h"

#include <errno.h>

// Makes the real call while recording, and begins its event with the result and errno.
#define LIBC_CALL(function, ...)                                                                   \
    ({                                                                                             \
        long result_ = 0;                                                                          \
        if (!replaying) {                                                                          \
            tape_yield();                                                                          \
            result_ = (long)OUTSIDE(NEXT(function)(__VA_ARGS__));                                  \
        }                                                                                          \
        libc_event_begin(#function, result_);                                                      \
    })

// Returns what the real function gives, unless the call belongs on the tape.
#define UNLESS_ON_TAPE(function, ...)                                                              \
    if (!on_tape())                                                                                \
    return NEXT(function)(__VA_ARGS__)

// Does the same for a function that older tapes recorded as its system calls.
#define UNLESS_ON_NEW_TAPE(function, ...)                                                          \
    if (!has_native_rules())                                                                       \
        return NEXT(function)(__VA_ARGS__);                                                        \
    UNLESS_ON_TAPE(function, __VA_ARGS__)

static inline long libc_event_begin(const char *function, long result)
{
    int failure = errno;
    tape_begin(EVENT_LIBC);
    tape_expect_text("the function", function);
    errno = (int)tape_integer(failure);
    return tape_integer(result);
}
