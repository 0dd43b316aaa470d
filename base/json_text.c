#include "base/json_text.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

// Returns the size of the UTF-8 character that `text` starts with, or 0 if it is not one. The range
// of the second byte rules out overlong forms, surrogates and code points above U+10FFFF (RFC
// 3629).
static size_t character_size(const char *text)
{
    const uint8_t *bytes = (const uint8_t *)text;
    uint8_t first = bytes[0];
    if (first < 0x80)
        return 1;
    uint8_t least = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
    uint8_t most = first == 0xed ? 0x9f : first == 0xf4 ? 0x8f : 0xbf;
    if (first < 0xc2 || first > 0xf4 || bytes[1] < least || bytes[1] > most)
        return 0;
    size_t size = first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
    for (size_t i = 2; i < size; i++)
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
    return size;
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
