#include "replayer/redact/encodings.h"

#include "replayer/redact/finding/values.h"

#include <jansson.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void as_it_is(const char *text, struct encoded *out)
{
    buffer_append(&out->bytes, text, strlen(text));
}

// Windows saves files so, and V8 serializes a string so if it has any wide character. A byte that
// starts no UTF-8 character of two or three bytes is taken for Latin-1.
static void in_utf16(const char *text, struct encoded *out)
{
    for (const uint8_t *at = (const uint8_t *)text; *at;) {
        unsigned unit = *at++;
        int more = (unit & 0xe0) == 0xc0 ? 1 : (unit & 0xf0) == 0xe0 ? 2 : 0;
        if (more && (*at & 0xc0) == 0x80)
            for (unit &= 0x3fU >> more; more-- && *at;)
                unit = unit << 6 | (*at++ & 0x3f);
        buffer_append(&out->bytes, (uint8_t[]){(uint8_t)unit, (uint8_t)(unit >> 8)}, 2);
    }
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

// Escapes what encodeURIComponent() does.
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

static void write_utf8(unsigned unit, char text[static 4])
{
    int more = unit < 0x80 ? 0 : unit < 0x800 ? 1 : 2;
    text[0] = (char)(more ? (more == 1 ? 0xc0 : 0xe0) | unit >> 6 * more : unit);
    for (int i = 1; i <= more; i++)
        text[i] = (char)(0x80 | (unit >> 6 * (more - i) & 0x3f));
    text[more + 1] = 0;
}

// Returns 0 unless there are `count` hexadecimal digits.
static unsigned hex_at(struct span text, size_t count)
{
    char digits[5] = "";
    if (leading(first_bytes(text, count), DIGITS "abcdefABCDEF") == count)
        memcpy(digits, text.at, count);
    return (unsigned)strtoul(digits, NULL, 16);
}

struct escape escape_at(const char *text, size_t size)
{
    static const char *const named[][2] = {
        {"\\\\", "\\"}, {"\\\"", "\""},   {"\\/", "/"},   {"\\n", "\n"},  {"\\r", "\r"},
        {"\\t", "\t"},  {"\\:", ":"},     {"\\=", "="},   {"&amp;", "&"}, {"&lt;", "<"},
        {"&gt;", ">"},  {"&quot;", "\""}, {"&apos;", "'"}};
    struct span rest = {text, size};
    struct escape escape = {0};
    if (*text != '%' && *text != '\\' && *text != '&')
        return escape;
    if (*text == '%') {
        escape.text[0] = (char)hex_at(skipping(rest, 1), 2);
        escape.size = escape.text[0] ? strlen("%20") : 0;
    }
    if (starts_with(rest, "\\u") && hex_at(skipping(rest, 2), 4)) {
        write_utf8(hex_at(skipping(rest, 2), 4), escape.text);
        escape.size = strlen("\\u0020");
    }
    for (size_t i = 0; i < COUNT_OF(named); i++)
        if (starts_with(rest, named[i][0]))
            escape = (struct escape){.size = strlen(named[i][0]), .text = {*named[i][1]}};
    return escape;
}

bool has_escapes(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (escape_at(text + i, size - i).size)
            return true;
    return false;
}

void overwrite_escape(char *escape, char letter)
{
    char digits[5];
    snprintf(digits, sizeof digits, "%04X", (uint8_t)letter);
    if (*escape == '%')
        memcpy(escape + 1, digits + 2, 2);
    else if (escape[1] == 'u')
        memcpy(escape + 2, digits, 4);
}

char *without_escapes(const char *text)
{
    const char *end = text + strlen(text);
    char *plain = allocate((size_t)(end - text) + 1);
    for (char *out = plain; text < end;) {
        struct escape escape = escape_at(text, (size_t)(end - text));
        if (escape.size)
            out = stpcpy(out, escape.text);
        else
            *out++ = *text;
        text += escape.size ?: 1;
    }
    return plain;
}

// Without a byte order mark, UTF-16 is recognised by the zeros in its first ASCII letters.
char *text_in_utf16(const char *bytes, size_t size)
{
    enum { SAMPLE_SIZE = 16 };
    if (size < SAMPLE_SIZE)
        return NULL;
    bool is_big = !memcmp(bytes, "\xfe\xff", 2),
         is_marked = is_big || !memcmp(bytes, "\xff\xfe", 2);
    for (size_t i = 0; !is_marked && i < SAMPLE_SIZE; i += 2)
        if (bytes[i] < '\t' || bytes[i + 1])
            return NULL;
    struct buffer text = {0};
    buffer_append(&text, "", 0);
    for (size_t i = 0; i + 1 < size; i += 2) {
        char letter[4];
        write_utf8((unsigned)(uint8_t)bytes[i + !is_big] << 8 | (uint8_t)bytes[i + is_big], letter);
        buffer_append(&text, letter, strlen(letter));
    }
    return (char *)text.data;
}

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

bool from_base64(const char *digits, size_t size, struct buffer *bytes)
{
    while (size && digits[size - 1] == '=')
        size--;
    unsigned bits = 0, count = 0;
    for (size_t i = 0; i < size; i++) {
        const char *found = strchrnul(alphabet, digits[i] == '-'   ? '+'
                                                : digits[i] == '_' ? '/'
                                                                   : digits[i]);
        if (!*found)
            return false;
        bits = bits << 6 | (unsigned)(found - alphabet);
        count += 6;
        if (count >= 8) {
            count -= 8;
            *buffer_extend(bytes, 1) = (uint8_t)(bits >> count);
        }
    }
    return size % 4 != 1;
}

static bool is_text(struct buffer bytes)
{
    size_t wide = 0;
    for (size_t i = 0; i < bytes.size; i++) {
        if (bytes.data[i] < ' ' ? !is_among((char)bytes.data[i], "\t\r\n") : bytes.data[i] == 0x7f)
            return false;
        wide += !isascii(bytes.data[i]);
    }
    // Only a document is long enough to tell its wide characters from random bytes.
    return !wide || (bytes.size > 64 && wide < bytes.size / 8);
}

char *text_in_base64(const char *digits, size_t size)
{
    enum { FEWEST_DIGITS = 8, SAMPLE_SIZE = 16 };
    if (size < FEWEST_DIGITS || !consists_of(first_bytes((struct span){digits, size}, SAMPLE_SIZE),
                                             SMALLS CAPITALS DIGITS "+/-_="))
        return NULL;
    struct buffer bytes = {0};
    if (from_base64(digits, size, &bytes) && bytes.size > SHORTEST_SECRET && is_text(bytes))
        return (char *)bytes.data;
    free(bytes.data);
    return NULL;
}

void overwrite_base64(char *digits, const char *text, bool is_for_urls)
{
    size_t size = strlen(text);
    char *fresh = allocate(size / 3 * 4 + 5);
    EVP_EncodeBlock((uint8_t *)fresh, (const uint8_t *)text, (int)size);
    for (size_t i = 0; fresh[i] && fresh[i] != '='; i++)
        digits[i] = (char)(is_for_urls && fresh[i] == '+'   ? '-'
                           : is_for_urls && fresh[i] == '/' ? '_'
                                                            : fresh[i]);
    free(fresh);
}

// Some services take the key as the user's name, with any password, so a random name is not
// harmless.
size_t login_user_size(const char *text)
{
    struct span password = span_of(text), user = take_piece(&password, ":");
    bool is_name = !user.size || consists_of(user, SMALLS CAPITALS DIGITS "_-.@$");
    return is_name && !looks_random(user) && password.size >= SHORTEST_SECRET &&
                   !starts_with(password, " ") && !contains(trimmed(password), "\n")
               ? user.size + 1
               : 0;
}

static struct edge edge_of(uint8_t digit, size_t mask)
{
    return (struct edge){(uint8_t)mask,
                         (uint8_t)((size_t)(strchrnul(alphabet, digit) - alphabet) & mask)};
}

void edge_apply(uint8_t *digit, struct edge edge)
{
    const char *found = strchrnul(alphabet, *digit);
    if (*found)
        *digit = (uint8_t)alphabet[((found - alphabet) & ~edge.mask) | edge.bits];
}

// Encodes the text as if `lead` other bytes came before it in its first group of three.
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
