#include "replayer/secrets/encodings.h"

#include <ctype.h>
#include <jansson.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void as_it_is(const char *text, struct encoded *out)
{
    buffer_append(&out->bytes, text, strlen(text));
}

// As V8 serializes a text with wide characters elsewhere. This one is taken to be ASCII.
static void in_utf16(const char *text, struct encoded *out)
{
    for (; *text; text++)
        buffer_append(&out->bytes, (char[]){*text, 0}, 2);
}

static void in_json(const char *text, struct encoded *out)
{
    json_t *string = json_string(text);
    char *quoted = json_dumps(string, JSON_ENCODE_ANY);
    if (quoted)
        buffer_append(&out->bytes, quoted + 1, strlen(quoted) - 2);
    free(quoted);
    json_decref(string);
}

// As encodeURIComponent() does.
static void in_percents(const char *text, struct encoded *out)
{
    for (char escape[4]; *text; text++) {
        if (isalnum((uint8_t)*text) || strchr("-_.!~*'()", *text))
            buffer_append(&out->bytes, text, 1);
        else
            buffer_append(&out->bytes, escape,
                          (size_t)snprintf(escape, sizeof escape, "%%%02X", (uint8_t)*text));
    }
}

bool is_escape(const char *text)
{
    return *text == '%' && isxdigit((uint8_t)text[1]) && isxdigit((uint8_t)text[2]) &&
           strncmp(text, "%00", ESCAPE_SIZE) != 0;
}

char *without_escapes(const char *text)
{
    char *plain = allocate(strlen(text) + 1);
    for (char *out = plain; *text; text += is_escape(text) ? ESCAPE_SIZE : 1)
        *out++ = is_escape(text) ? (char)strtol((char[]){text[1], text[2], 0}, NULL, 16) : *text;
    return plain;
}

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static struct edge edge_of(uint8_t digit, size_t mask)
{
    return (struct edge){(uint8_t)mask,
                         (uint8_t)((size_t)(strchrnul(alphabet, digit) - alphabet) & mask)};
}

void mend_edge(uint8_t *digit, struct edge edge)
{
    const char *found = strchrnul(alphabet, *digit);
    if (*found)
        *digit = (uint8_t)alphabet[((found - alphabet) & ~edge.mask) | edge.bits];
}

// `lead` other bytes of its first group come before the text.
static void in_base64_after(size_t lead, const char *text, struct encoded *out)
{
    char *bytes = format_text("%*s%s", (int)lead, "", text);
    size_t size = strlen(bytes), first = (lead * 8 + 5) / 6, end = size * 8 / 6;
    uint8_t *digits = allocate(size / 3 * 4 + 5);
    EVP_EncodeBlock(digits, (const uint8_t *)bytes, (int)size);
    buffer_append(&out->bytes, digits + first, end > first ? end - first : 0);
    if (lead)
        out->before = edge_of(digits[first - 1], 0x3f >> lead * 8 % 6);
    out->after = edge_of(digits[end], 0x3f & ~(0x3f >> size * 8 % 6));
    free(digits);
    free(bytes);
}

static void in_base64(const char *text, struct encoded *out)
{
    in_base64_after(0, text, out);
}

static void in_base64_after_one(const char *text, struct encoded *out)
{
    in_base64_after(1, text, out);
}

static void in_base64_after_two(const char *text, struct encoded *out)
{
    in_base64_after(2, text, out);
}

encoding *const encodings[] = {
    as_it_is, in_utf16, in_json, in_percents, in_base64, in_base64_after_one, in_base64_after_two};
const size_t encoding_count = COUNT_OF(encodings);
