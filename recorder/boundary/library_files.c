// Temporary names, which libc draws from the clock and the address of its stack.
#include "recorder/boundary/library.h"

#include <stdlib.h>
#include <string.h>

static void end_with_name(char *pattern)
{
    tape_bytes(pattern, strlen(pattern));
    tape_end();
}

EXPORTED char *mkdtemp(char *pattern)
{
    UNLESS_ON_TAPE(mkdtemp, pattern);
    bool made = LIBRARY_CALL(mkdtemp, pattern);
    end_with_name(pattern);
    return made ? pattern : NULL;
}

#define MAKES_FILE(function, parameters, ...)                                                      \
    EXPORTED int function parameters                                                               \
    {                                                                                              \
        UNLESS_ON_TAPE(function, __VA_ARGS__);                                                     \
        int descriptor = (int)LIBRARY_CALL(function, __VA_ARGS__);                                 \
        end_with_name(pattern);                                                                    \
        return descriptor;                                                                         \
    }

// clang-format off
MAKES_FILE(mkstemp, (char *pattern), pattern)
MAKES_FILE(mkstemp64, (char *pattern), pattern)
MAKES_FILE(mkostemp, (char *pattern, int flags), pattern, flags)
MAKES_FILE(mkostemp64, (char *pattern, int flags), pattern, flags)
// clang-format on
