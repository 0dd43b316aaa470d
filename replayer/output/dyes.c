#include "replayer/output/dyes.h"

#include "replayer/output/lines.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SHORTEST_INSIDE = 12, SHORTEST_WITHOUT_LETTERS = 4, MOST_SUFFIXES = 6 };

// Needles

// Gives the size of the UTF-8 character that the bytes start with, or 0 if they are none. It is
// strict, so that a needle is encoded as the bytes that it came from.
static size_t decode(const uint8_t *bytes, size_t size, uint32_t *character)
{
    static const uint32_t least_of_length[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    size_t length = *bytes < 0x80   ? 1
                    : *bytes < 0xc0 ? 0
                    : *bytes < 0xe0 ? 2
                    : *bytes < 0xf0 ? 3
                    : *bytes < 0xf8 ? 4
                                    : 0;
    if (!length || length > size)
        return 0;
    *character = length == 1 ? *bytes : *bytes & 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *character = *character << 6 | (bytes[i] & 0x3fU);
    }
    return *character >= least_of_length[length] && *character <= 0x10ffff ? length : 0;
}

// JSON escapes the first two, and TAP the last.
static bool may_be_escaped(uint32_t character)
{
    return character < ' ' || character == '"' || character == '\\' || character == '#';
}

static void drop_first(struct needle *needle)
{
    needle->length--;
    memmove(needle->characters, needle->characters + 1, needle->length * sizeof(uint32_t));
}

static bool is_telling(const struct needle *needle)
{
    for (size_t i = 0; i < needle->length; i++)
        if (needle->characters[i] >= 0x80 || isalnum((int)needle->characters[i]))
            return true;
    return needle->length >= SHORTEST_WITHOUT_LETTERS;
}

// Reads the end of the next stretch that has nothing to escape, and moves `*at` past that stretch.
static struct needle next_stretch(const uint8_t *line, size_t size, size_t *at)
{
    struct needle needle = {0};
    size_t spaces = 0;
    while (*at < size) {
        uint32_t character;
        size_t length = decode(line + *at, size - *at, &character);
        bool is_over = !length || may_be_escaped(character);
        *at += output_escape_size(line + *at, size - *at) ?: length ?: 1;
        if (is_over)
            break;
        if (character == ' ') {
            spaces += needle.length > 0;
            continue;
        }
        for (spaces++; spaces; spaces--) {
            if (needle.length == NEEDLE_LENGTH)
                drop_first(&needle);
            needle.characters[needle.length++] = spaces > 1 ? ' ' : character;
        }
    }
    while (needle.length && *needle.characters == ' ')
        drop_first(&needle);
    needle.must_end_text = needle.length < SHORTEST_INSIDE;
    return needle;
}

static void add_with_suffixes(needle_list *needles, struct needle needle)
{
    for (int i = 0; i <= MOST_SUFFIXES && is_telling(&needle); i++) {
        ARRAY_PUSH(needles, needle);
        while (needle.length && *needle.characters != ' ')
            drop_first(&needle);
        while (needle.length && *needle.characters == ' ')
            drop_first(&needle);
        needle.must_end_text = true;
    }
}

needle_list needles_of(const uint8_t *line, size_t size)
{
    struct needle longest = {0}, last = {0};
    for (size_t at = 0; at < size;) {
        struct needle needle = next_stretch(line, size, &at);
        if (!is_telling(&needle))
            continue;
        last = needle;
        if (needle.length >= longest.length)
            longest = needle;
    }
    needle_list needles = {0};
    add_with_suffixes(&needles, longest);
    if (last.length < longest.length)
        add_with_suffixes(&needles, last);
    return needles;
}

bool line_has_needle(const uint8_t *line, size_t size)
{
    needle_list needles = needles_of(line, size);
    free(needles.items);
    return needles.count;
}

// A character stays in a group of 16 that takes as many bytes, and as many digits as a number.
static uint32_t dye_character(uint32_t character, size_t digit)
{
    uint32_t first = character >= 0x80 ? character & ~15U : character >= 'd' ? 'e' : 'A';
    return first + (character - first + 1 + (uint32_t)digit) % 16;
}

bool needle_dye(const struct needle *needle, size_t sender, size_t senders, struct needle *dyed)
{
    enum { BASE = 15 };
    *dyed = *needle;
    for (size_t i = needle->length; i--;) {
        if (needle->characters[i] == ' ')
            continue;
        dyed->characters[i] = dye_character(needle->characters[i], sender % BASE);
        if (senders <= BASE)
            return true;
        sender /= BASE;
        senders = (senders + BASE - 1) / BASE;
    }
    return false;
}

// Encodings

// V8's serializer keeps a string in Latin-1 or UTF-16. JSON has a Buffer as a list of numbers.
enum { UTF_8, LATIN_1, UTF_16, CHARACTER_SETS, ENCODINGS = 2 * CHARACTER_SETS };

struct encoded {
    uint8_t bytes[NEEDLE_LENGTH * 4 * sizeof "255,"];
    size_t size;
    bool is_numbers;
};

static void put_byte(struct encoded *out, uint32_t byte)
{
    if (out->is_numbers)
        out->size += (size_t)sprintf((char *)out->bytes + out->size, ",%u", byte & 0xff);
    else
        out->bytes[out->size++] = (uint8_t)byte;
}

static void put_utf_8(struct encoded *out, uint32_t character)
{
    int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    put_byte(out, more ? 0xff80U >> more | character >> 6 * more : character);
    while (more--)
        put_byte(out, 0x80 | (character >> 6 * more & 0x3f));
}

static void put_utf_16(struct encoded *out, uint32_t character)
{
    if (character >= 0x10000) {
        uint32_t high = 0xd800 | (character - 0x10000) >> 10;
        put_byte(out, high);
        put_byte(out, high >> 8);
        character = 0xdc00 | (character & 0x3ff);
    }
    put_byte(out, character);
    put_byte(out, character >> 8);
}

// The result is empty if Latin-1 lacks a character, or would be the same as UTF-8.
static struct encoded encode(const struct needle *needle, int encoding)
{
    struct encoded out = {.is_numbers = encoding >= CHARACTER_SETS};
    int set = encoding % CHARACTER_SETS;
    uint32_t bits = 0;
    for (size_t i = 0; i < needle->length; i++) {
        bits |= needle->characters[i];
        (set == UTF_8    ? put_utf_8
         : set == UTF_16 ? put_utf_16
                         : put_byte)(&out, needle->characters[i]);
    }
    if (set == LATIN_1 && (bits < 0x80 || bits > 0xff))
        out.size = 0;
    return out;
}

bool needle_is_in(const struct needle *needle, const uint8_t *line, size_t size)
{
    struct encoded encoded = encode(needle, UTF_8);
    return memmem(line, size, encoded.bytes, encoded.size);
}

// Pipes

// A text may end with a line break, a colour or a quote, and JSON has escapes for those. V8's
// serializer begins the next string with a quote too.
static bool ends_text(const uint8_t *after, const uint8_t *end, const struct encoded *encoded)
{
    if (encoded->is_numbers)
        return after < end && *after == ',' &&
               may_be_escaped((uint32_t)strtoul((const char *)after + 1, NULL, 10));
    while (after < end && *after == ' ')
        after++;
    return after == end || (*after && may_be_escaped(*after));
}

// It may follow a colour, a line break as JSON escapes it, or the tag and length of V8's strings.
static bool begins_word(const uint8_t *start, const uint8_t *at)
{
    return at - start < 2 || at[-1] == ' ' || may_be_escaped(at[-1]) || at[-2] == '\\' ||
           at[-2] == '"' || at[-2] >= 0x80 || (at[-1] == 'm' && isdigit(at[-2]));
}

void needle_search(const struct needle *needle, const struct pipe *pipe, needle_find_list *finds)
{
    const uint8_t *start = pipe->bytes.data, *end = start + pipe->bytes.size;
    for (int encoding = 0; start && encoding < ENCODINGS; encoding++) {
        struct encoded encoded = encode(needle, encoding);
        for (const uint8_t *at = start; encoded.size; at += encoded.size) {
            at = memmem(at, (size_t)(end - at), encoded.bytes, encoded.size);
            if (!at)
                break;
            if (!needle->must_end_text || (ends_text(at + encoded.size, end, &encoded) &&
                                           (encoded.is_numbers || begins_word(start, at))))
                ARRAY_PUSH(finds, (struct needle_find){.pipe = pipe,
                                                       .offset = (size_t)(at - start),
                                                       .encoding = encoding});
        }
    }
}

void dyes_add_find(struct dyes *dyes, struct needle_find find, const struct needle *dyed)
{
    struct encoded encoded = encode(dyed, find.encoding);
    for (size_t i = 0; i < encoded.size && find.offset + i < find.pipe->bytes.size; i++) {
        size_t offset = find.offset + i;
        if (find.pipe->bytes.data[offset] == encoded.bytes[i])
            continue;
        const struct pipe_read *read = pipe_read_at(find.pipe, offset);
        ARRAY_PUSH(&dyes->bytes, (struct dyed_byte){.read = read->event,
                                                    .offset = (uint32_t)(offset - read->start),
                                                    .byte = encoded.bytes[i]});
    }
}

// Threads

static void add_text(struct dyes *dyes, int thread, struct encoded from, struct encoded to,
                     char end)
{
    if (end) {
        put_byte(&from, (uint8_t)end);
        put_byte(&to, (uint8_t)end);
    }
    struct dyed_text text = {.thread = thread, .size = (uint32_t)from.size};
    memcpy(text.from, from.bytes, from.size);
    memcpy(text.to, to.bytes, from.size);
    ARRAY_PUSH(&dyes->texts, text);
}

void dyes_add_thread(struct dyes *dyes, int thread, const struct needle *needle,
                     const struct needle *dyed)
{
    _Static_assert(NEEDLE_LENGTH * 4 < DYED_TEXT_SIZE, "a needle fits, and a byte after it");
    for (int set = 0; set < CHARACTER_SETS; set++) {
        struct encoded from = encode(needle, set), to = encode(dyed, set);
        if (from.size && !needle->must_end_text)
            add_text(dyes, thread, from, to, 0);
        for (const char *end = "\n\r\033"; from.size && needle->must_end_text && *end; end++)
            add_text(dyes, thread, from, to, *end);
    }
}

static int compare_reads(const void *left, const void *right)
{
    const struct dyed_byte *a = left, *b = right;
    return (a->read > b->read) - (a->read < b->read);
}

void dyes_sort(struct dyes *dyes)
{
    if (dyes->bytes.count)
        qsort(dyes->bytes.items, dyes->bytes.count, sizeof *dyes->bytes.items, compare_reads);
}

void dyes_free(struct dyes *dyes)
{
    ARRAY_FREE(&dyes->bytes);
    ARRAY_FREE(&dyes->texts);
}
