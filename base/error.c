#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

// The sentence is made in a copy, because an argument may be `error->text`.
static void describe(struct error *error, enum error_code code, const char *format,
                     va_list arguments)
{
    struct error fresh;
    fresh.code = code;
    vsnprintf(fresh.text, sizeof fresh.text, format, arguments);
    *error = fresh;
}

bool fail(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    describe(error, ERROR_OTHER, format, arguments);
    va_end(arguments);
    return false;
}

bool fail_errno(struct error *error, const char *format, ...)
{
    const char *cause = strerror(errno);
    va_list arguments;
    va_start(arguments, format);
    describe(error, ERROR_OTHER, format, arguments);
    va_end(arguments);
    return fail(error, "%s: %s", error->text, cause);
}

bool fail_as(struct error *error, enum error_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    describe(error, code, format, arguments);
    va_end(arguments);
    return false;
}

bool fail_context(struct error *error, const char *format, ...)
{
    struct error context;
    va_list arguments;
    va_start(arguments, format);
    describe(&context, error->code, format, arguments);
    va_end(arguments);
    return fail_as(error, error->code, "%s: %s", context.text, error->text);
}
