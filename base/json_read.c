#include "base/json_read.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum { ESCAPE_SIZE = sizeof "\\uFFFF" - 1 };

// Tests for an escape from \ud800 to \udfff. `second` lists the digits that may follow the "\ud".
static bool is_surrogate(const char *escape, const char *second)
{
    return strnlen(escape, ESCAPE_SIZE) == ESCAPE_SIZE && escape[0] == '\\' && escape[1] == 'u' &&
           strchr("dD", escape[2]) && strchr(second, escape[3]);
}

json_t *json_parse_loosely(const char *text)
{
    static const char high[] = "89abAB", low[] = "cdefCDEF";
    char *copy = copy_text(text);
    for (char *at = strchr(copy, '\\'); at && at[1]; at = strchr(at + 2, '\\')) {
        if (is_surrogate(at, high) && is_surrogate(at + ESCAPE_SIZE, low))
            at += ESCAPE_SIZE;
        else if (is_surrogate(at, high) || is_surrogate(at, low))
            memcpy(at + 2, (char[]){'f', 'f', 'f', 'd'}, 4);
    }
    json_error_t error;
    json_t *json = json_loads(copy, JSON_ALLOW_NUL, &error);
    if (!json && json_error_code(&error) == json_error_numeric_overflow)
        json = json_loads(copy, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
    free(copy);
    return json;
}

const char *string_member(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

int int_member(const json_t *object, const char *name)
{
    enum { FARTHEST = (1 << 30) - 1 }; // so that a sum of two still fits
    double number = json_number_value(json_object_get(object, name));
    if (number > FARTHEST)
        return FARTHEST;
    return number < -FARTHEST ? -FARTHEST : (int)number;
}

bool flag_member(const json_t *object, const char *name)
{
    return json_is_true(json_object_get(object, name));
}
