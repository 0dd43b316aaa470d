#include "base/json_text.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_CHARACTER = 4 };

// The size of the UTF-8 character that `text` starts with, or 0 if jansson would refuse it.
static size_t character_size(const char *text)
{
    for (size_t size = 1; size <= strnlen(text, LONGEST_CHARACTER); size++) {
        json_t *character = json_stringn(text, size);
        if (character) {
            json_decref(character);
            return size;
        }
    }
    return 0;
}

json_t *json_text(const char *text)
{
    json_t *string = json_string(text);
    if (string)
        return string;
    struct buffer copy = {0};
    buffer_extend(&copy, 0);
    while (*text) {
        size_t size = character_size(text);
        if (size)
            buffer_append(&copy, text, size);
        else
            buffer_append(&copy, "\uFFFD", strlen("\uFFFD"));
        text += size ? size : 1;
    }
    string = json_string((const char *)copy.data);
    free(copy.data);
    return string;
}

char *text_without_nuls(const char *bytes, size_t size)
{
    char *text = allocate(size + 1), *out = text;
    for (size_t i = 0; i < size; i++)
        if (bytes[i])
            *out++ = bytes[i];
    return text;
}

json_t *json_take_text(char *text)
{
    json_t *string = json_text(text);
    free(text);
    return string;
}

char *json_finish(json_t *json)
{
    char *text = json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(json);
    return text ? text : copy_text("null");
}
