#include "replayer/crossing/spellings.h"

#include "base/json_text.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <sys/param.h>

enum { SHORTEST_STRONG = 6 };

// The tags of V8's structured clone, from src/objects/value-serializer.cc.
enum { CLONE_STRING = '"', CLONE_INTEGER = 'I', CLONE_DOUBLE = 'N' };

static void add_bytes(struct sought *sought, const void *bytes, size_t size, bool is_word)
{
    if (!size || sought->count == MOST_SPELLINGS)
        return;
    struct spelling *spelling = &sought->spellings[sought->count++];
    spelling->size = (uint32_t)MIN(size, LONGEST_SPELLING);
    spelling->is_word = is_word && size == spelling->size;
    memcpy(spelling->bytes, bytes, spelling->size);
}

// This frees the text.
static void add_word(struct sought *sought, char *text)
{
    add_bytes(sought, text, strlen(text), true);
    free(text);
}

static void append_varint(struct buffer *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        buffer_append(out, &(uint8_t){(uint8_t)(number | 0x80)}, 1);
    buffer_append(out, &(uint8_t){(uint8_t)number}, 1);
}

static void append_cloned_string(struct buffer *out, const char *text)
{
    buffer_append(out, &(char){CLONE_STRING}, 1);
    append_varint(out, strlen(text));
    buffer_append(out, text, strlen(text));
}

// V8 writes a whole number in either of two forms. Of a value that is no number and no ASCII
// string, such as `true`, this has only the tag.
static void add_clones(struct sought *sought, const char *member, const char *value)
{
    struct buffer out = {0};
    if (member)
        append_cloned_string(&out, member);
    size_t head = out.size;
    char *end;
    double number = strtod(value, &end);
    if (*value && !*end) {
        buffer_append(&out, &(char){CLONE_DOUBLE}, 1);
        buffer_append(&out, &number, sizeof number);
        add_bytes(sought, out.data, out.size, false);
        out.size = head;
    }
    if (*value && !*end && number >= INT32_MIN && number <= INT32_MAX &&
        number == (int32_t)number) {
        buffer_append(&out, &(char){CLONE_INTEGER}, 1);
        append_varint(&out, (uint64_t)(number < 0 ? -2 * number - 1 : 2 * number));
        add_bytes(sought, out.data, out.size, false);
        out.size = head;
    }
    const char *tag = text_is(value, "true")    ? "T"
                      : text_is(value, "false") ? "F"
                      : text_is(value, "null")  ? "0"
                                                : NULL;
    if (tag && member)
        buffer_append(&out, tag, 1);
    else
        append_cloned_string(&out, value);
    add_bytes(sought, out.data, out.size, false);
    free(out.data);
}

static void add_member(struct sought *sought, const char *member, const char *value)
{
    char *name = json_finish(json_text(member)), *quoted = json_finish(json_text(value));
    add_word(sought, format_text("%s:%s", name, value));
    add_word(sought, format_text("%s:%s", name, quoted));
    add_word(sought, format_text("%s: %s", name, value));
    add_word(sought, format_text("%s: %s", name, quoted));
    add_word(sought, format_text("%s=%s", member, value));
    add_clones(sought, member, value);
    free(quoted);
    free(name);
}

void spellings_make(struct decoded decoded, struct spellings *spellings)
{
    struct sought *sought = &spellings->sought;
    const char *text = decoded.text ?: "", *value = decoded.value ?: "";
    const char *whole = *text ? text : decoded.member ? "" : value;
    // A line is often written without its end, and a preview's end is no part of the data.
    size_t size = strlen(whole);
    if (size > strlen("…") && text_is(whole + size - strlen("…"), "…"))
        size -= strlen("…");
    while (size && isspace((unsigned char)whole[size - 1]))
        size--;

    sought->count = 0;
    if (size >= SHORTEST_STRONG)
        add_bytes(sought, whole, size, false);
    if (decoded.member && decoded.value)
        add_member(sought, decoded.member, value);
    spellings->first_weak = (int)sought->count;
    if (size < SHORTEST_STRONG)
        add_bytes(sought, whole, size, true);
    if (whole != value)
        add_bytes(sought, value, strlen(value), true);
    if (!decoded.member && *whole)
        add_clones(sought, NULL, whole);
}
