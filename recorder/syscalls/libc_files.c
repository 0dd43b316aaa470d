// Records temporary names, which libc derives from the clock and the address of its stack.
#include "recorder/syscalls/libc.h"

#include <stdio.h>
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
    bool made = LIBC_CALL(mkdtemp, pattern);
    end_with_name(pattern);
    return made ? pattern : NULL;
}

#define MAKES_FILE(unless, function, parameters, ...)                                              \
    EXPORTED int function parameters                                                               \
    {                                                                                              \
        unless(function, __VA_ARGS__);                                                             \
        int descriptor = (int)LIBC_CALL(function, __VA_ARGS__);                                    \
        end_with_name(pattern);                                                                    \
        return descriptor;                                                                         \
    }

// clang-format off
MAKES_FILE(UNLESS_ON_TAPE, mkstemp, (char *pattern), pattern)
MAKES_FILE(UNLESS_ON_TAPE, mkstemp64, (char *pattern), pattern)
MAKES_FILE(UNLESS_ON_TAPE, mkostemp, (char *pattern, int flags), pattern, flags)
MAKES_FILE(UNLESS_ON_TAPE, mkostemp64, (char *pattern, int flags), pattern, flags)
MAKES_FILE(UNLESS_ON_NEW_TAPE, mkstemps, (char *pattern, int suffix), pattern, suffix)
MAKES_FILE(UNLESS_ON_NEW_TAPE, mkstemps64, (char *pattern, int suffix), pattern, suffix)
MAKES_FILE(UNLESS_ON_NEW_TAPE, mkostemps, (char *pattern, int suffix, int flags), pattern, suffix, flags)
MAKES_FILE(UNLESS_ON_NEW_TAPE, mkostemps64, (char *pattern, int suffix, int flags), pattern, suffix, flags)
// clang-format on

// The size is taken first, since mktemp() empties the pattern if it fails.
EXPORTED char *mktemp(char *pattern)
{
    UNLESS_ON_NEW_TAPE(mktemp, pattern);
    size_t size = strlen(pattern);
    LIBC_CALL(mktemp, pattern);
    tape_bytes(pattern, size);
    tape_end();
    return pattern;
}

EXPORTED char *tmpnam_r(char name[L_tmpnam])
{
    UNLESS_ON_NEW_TAPE(tmpnam_r, name);
    bool made = LIBC_CALL(tmpnam_r, name);
    if (made)
        tape_bytes(name, tape_size(replaying ? 0 : strlen(name) + 1, L_tmpnam));
    tape_end();
    return made ? name : NULL;
}

EXPORTED char *tmpnam(char name[L_tmpnam])
{
    static char own[L_tmpnam];
    UNLESS_ON_NEW_TAPE(tmpnam, name);
    return tmpnam_r(name ? name : own);
}

EXPORTED char *tempnam(const char *folder, const char *prefix)
{
    UNLESS_ON_NEW_TAPE(tempnam, folder, prefix);
    char *name = (char *)LIBC_CALL(tempnam, folder, prefix);
    const char *recorded = tape_text(name);
    tape_end();
    return replaying && recorded ? strdup(recorded) : name;
}
