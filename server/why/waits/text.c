#include "server/why/waits/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_QUOTE = 80, UTF8_TAIL_MASK = 0xc0, UTF8_TAIL = 0x80 };

static bool is_one_of(char character, const char *characters)
{
    return character && strchr(characters, character);
}

static bool is_in_word(char character)
{
    return isalnum((unsigned char)character) || is_one_of(character, "_$#") ||
           (unsigned char)character >= UTF8_TAIL;
}

// Gives the offset of the closing quote, or 0 if there is none. Only a template has several lines.
static size_t find_closing(const char *code, size_t opening)
{
    for (size_t at = opening + 1; code[at] && (code[at] != '\n' || code[opening] == '`'); at++) {
        if (code[at] == code[opening])
            return at;
        at += code[at] == '\\' && code[at + 1];
    }
    return 0;
}

// Gives what is to be blanked if a comment, a string or a regular expression starts there.
static struct text_range find_literal(const struct source_text *text, size_t at)
{
    const char *here = text->code + at, *end = NULL;
    if (!strncmp(here, "//", 2))
        end = strchrnul(here, '\n');
    else if (!strncmp(here, "/*", 2))
        end = strstr(here + 2, "*/") ? strstr(here + 2, "*/") + 2 : text->code + text->size;
    else if (!strncmp(here, "\"\"\"", 3) && strstr(here + 3, "\"\"\""))
        end = strstr(here + 3, "\"\"\"") + 3;
    if (end)
        return (struct text_range){.start = at, .end = (size_t)(end - text->code)};
    bool is_quote = is_one_of(*here, "'\"`") ||
                    (*here == '/' && is_one_of(text_char_before(text, at), "(,=:[!&|?{;"));
    return (struct text_range){.start = at + 1, .end = is_quote ? find_closing(text->code, at) : 0};
}

void text_open(struct source_text *text, struct source source, const char *content)
{
    *text = (struct source_text){.source = source,
                                 .text = copy_text(content),
                                 .code = copy_text(content),
                                 .size = strlen(content)};
    ARRAY_PUSH(&text->lines, 0);
    for (size_t at = 0; at < text->size; at++)
        if (content[at] == '\n')
            ARRAY_PUSH(&text->lines, at + 1);
    for (size_t at = 0; at < text->size; at++) {
        struct text_range literal = find_literal(text, at);
        if (!literal.end)
            continue;
        memset(text->code + literal.start, ' ', literal.end - literal.start);
        at = literal.start == at ? literal.end - 1 : literal.end;
    }
}

void text_close(struct source_text *text)
{
    free(text->text);
    free(text->code);
    ARRAY_FREE(&text->lines);
}

struct text_range text_line(const struct source_text *text, int line)
{
    if (line < 0 || (size_t)line >= text->lines.count)
        return (struct text_range){0};
    size_t start = text->lines.items[line];
    return (struct text_range){.start = start, .end = start + strcspn(text->text + start, "\r\n")};
}

// A column counts characters, and not their bytes.
size_t text_offset(const struct source_text *text, struct spot spot)
{
    struct text_range line = text_line(text, spot.line);
    size_t at = line.start;
    for (int column = 0; column < spot.column && at < line.end; column++)
        do
            at++;
        while ((text->text[at] & UTF8_TAIL_MASK) == UTF8_TAIL);
    return at;
}

int text_line_of(const struct source_text *text, size_t offset)
{
    size_t low = 0;
    for (size_t high = text->lines.count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        if (text->lines.items[middle] <= offset)
            low = middle;
        else
            high = middle;
    }
    return (int)low;
}

char *text_quote(const struct source_text *text, struct text_range range)
{
    struct buffer quote = {0};
    bool follows_space = false;
    for (size_t at = range.start; at < range.end; at++) {
        char character = text->text[at];
        if (isspace((unsigned char)character)) {
            follows_space = quote.size;
            continue;
        }
        if (quote.size >= LONGEST_QUOTE && (character & UTF8_TAIL_MASK) != UTF8_TAIL) {
            buffer_append(&quote, "…", strlen("…"));
            break;
        }
        if (follows_space)
            buffer_append(&quote, " ", 1);
        buffer_append(&quote, &character, 1);
        follows_space = false;
    }
    return quote.data ? (char *)quote.data : copy_text("");
}

bool text_is_among(const struct source_text *text, struct text_range range, const char *words)
{
    size_t size = range.end - range.start;
    if (range.end <= range.start)
        return false;
    for (const char *at = strchr(words, ' '); at; at = strchr(at + 1, ' '))
        if (!strncmp(at + 1, text->text + range.start, size) && at[size + 1] == ' ')
            return true;
    return false;
}

struct text_range text_find(const struct source_text *text, struct text_range within,
                            const char *words)
{
    for (size_t at = within.start; at < within.end; at++) {
        if (!is_in_word(text->code[at]) || (at && is_in_word(text->code[at - 1])))
            continue;
        struct text_range word = text_word_after(text, at);
        if (text_is_among(text, word, words))
            return word;
    }
    return (struct text_range){0};
}

size_t text_skip(const struct source_text *text, size_t offset)
{
    while (isspace((unsigned char)text->code[offset]))
        offset++;
    return offset;
}

size_t text_skip_back(const struct source_text *text, size_t offset)
{
    while (offset && isspace((unsigned char)text->code[offset - 1]))
        offset--;
    return offset;
}

char text_char_after(const struct source_text *text, size_t offset)
{
    return text->code[text_skip(text, offset)];
}

char text_char_before(const struct source_text *text, size_t offset)
{
    size_t end = text_skip_back(text, offset);
    return (char)(end ? text->code[end - 1] : 0);
}

struct text_range text_word_after(const struct source_text *text, size_t offset)
{
    size_t start = text_skip(text, offset), end = start;
    while (is_in_word(text->code[end]))
        end++;
    return end > start ? (struct text_range){.start = start, .end = end} : (struct text_range){0};
}

struct text_range text_word_before(const struct source_text *text, size_t offset)
{
    size_t end = text_skip_back(text, offset), start = end;
    while (start && is_in_word(text->code[start - 1]))
        start--;
    return end > start ? (struct text_range){.start = start, .end = end} : (struct text_range){0};
}

// Gives the offset of the first of those characters that is in no inner group, or else of the
// bracket that closes the group around the offset.
static size_t find_outside_groups(const struct source_text *text, size_t offset, const char *ends)
{
    for (size_t depth = 0; offset < text->size; offset++) {
        char character = text->code[offset];
        if (!depth && (is_one_of(character, ends) || is_one_of(character, ")]}")))
            break;
        depth += is_one_of(character, "([{");
        depth -= is_one_of(character, ")]}");
    }
    return offset;
}

struct text_range text_group_at(const struct source_text *text, size_t opening)
{
    opening = text_skip(text, opening);
    size_t closing = is_one_of(text->code[opening], "([{")
                         ? find_outside_groups(text, opening + 1, "")
                         : text->size;
    return closing < text->size ? (struct text_range){.start = opening, .end = closing + 1}
                                : (struct text_range){0};
}

struct text_range text_group_around(const struct source_text *text, size_t offset)
{
    for (size_t depth = 0; offset--;) {
        if (is_one_of(text->code[offset], "([{") && !depth--)
            return text_group_at(text, offset);
        depth += is_one_of(text->code[offset], ")]}");
    }
    return (struct text_range){0};
}

struct text_range text_item(const struct source_text *text, struct text_range group, size_t number)
{
    for (size_t start = group.start + 1; start < group.end;) {
        size_t end = find_outside_groups(text, start, ",");
        if (!number--) {
            struct text_range item = {.start = text_skip(text, start),
                                      .end = text_skip_back(text, end)};
            return item.start < item.end ? item : (struct text_range){0};
        }
        start = end + 1;
    }
    return (struct text_range){0};
}

size_t text_item_number(const struct source_text *text, struct text_range group, size_t offset)
{
    size_t number = 0;
    for (size_t end = find_outside_groups(text, group.start + 1, ","); end < offset; number++)
        end = find_outside_groups(text, end + 1, ",");
    return number;
}

// Without a semicolon, a line ends a statement unless an operator joins the next one to it.
size_t text_end_of(const struct source_text *text, size_t offset)
{
    struct text_range block = text_group_at(text, offset);
    if (block.end && text->code[block.start] == '{')
        return block.end;
    size_t end = find_outside_groups(text, text_skip(text, offset), ",;\n");
    while (text->code[end] == '\n' && (is_one_of(text_char_before(text, end), "=&|?:+>") ||
                                       is_one_of(text_char_after(text, end), ".&|?:+")))
        end = find_outside_groups(text, end + 1, ",;\n");
    return end;
}
