#include "store/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void describe(struct error *error, const char *format, va_list arguments)
{
    struct error fresh;
    vsnprintf(fresh.text, sizeof fresh.text, format, arguments);
    *error = fresh;
}

bool fail(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    describe(error, format, arguments);
    va_end(arguments);
    return false;
}

bool fail_errno(struct error *error, const char *format, ...)
{
    const char *cause = strerror(errno);
    va_list arguments;
    va_start(arguments, format);
    describe(error, format, arguments);
    va_end(arguments);
    return fail(error, "%s: %s", error->text, cause);
}
