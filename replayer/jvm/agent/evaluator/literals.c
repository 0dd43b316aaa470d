// Reads Java's literals, by section 3.10 of the language specification.
#include "replayer/jvm/agent/evaluator/evaluator.h"

#include <errno.h>
#include <stdlib.h>

enum { LONGEST_NUMBER = 128 };

// Copies a number in lower case, without its underscores. A sign belongs to it only after the
// letter that starts an exponent, and in hexadecimal that letter is `p`.
static void take_digits(struct evaluation *evaluation, char digits[LONGEST_NUMBER])
{
    char exponent = strncasecmp(evaluation->at, "0x", 2) ? 'e' : 'p';
    size_t size = 0;
    for (; size < LONGEST_NUMBER - 1; evaluation->at++) {
        char next = (char)tolower((unsigned char)*evaluation->at);
        bool is_sign = (next == '+' || next == '-') && size && digits[size - 1] == exponent;
        if (!is_name_character(next) && next != '.' && !is_sign)
            break;
        if (next != '_')
            digits[size++] = next;
    }
    digits[size] = 0;
}

// Gives no value if the digits are not those of an integer. Java refuses one that is too large
// for an int unless it ends in `L`. That would only annoy in a debugger, so it becomes a long.
static struct typed integer_of(struct evaluation *evaluation, const char *digits, bool is_negated)
{
    bool is_binary = !strncmp(digits, "0b", 2) && isdigit((unsigned char)digits[2]);
    char *end;
    errno = 0;
    uint64_t bits = strtoull(digits + (is_binary ? 2 : 0), &end, is_binary ? 2 : 0);
    if (*end && strcmp(end, "l") != 0)
        return (struct typed){0};

    // Only a decimal number must leave the sign bit alone. After a minus it may be one larger.
    bool is_decimal = *digits != '0';
    uint64_t largest_int = is_decimal ? (uint64_t)INT32_MAX + is_negated : UINT32_MAX;
    uint64_t largest_long = is_decimal ? (uint64_t)INT64_MAX + is_negated : UINT64_MAX;
    if (errno == ERANGE || bits > largest_long)
        return evaluation_fail(evaluation, "%s is too large for a long", digits);
    return (struct typed){.type = *end || bits > largest_int ? 'J' : 'I',
                          .value.j = (jlong)bits,
                          .is_constant = true};
}

static struct typed real_of(struct evaluation *evaluation, const char *digits)
{
    char *end;
    double real = strtod(digits, &end);
    bool looks_real = strpbrk(digits, strncmp(digits, "0x", 2) ? ".efd" : "p");
    if (!looks_real || (*end && strcmp(end, "f") != 0 && strcmp(end, "d") != 0))
        return evaluation_fail(evaluation, "%s is no number", digits);
    if (*end == 'f') // by way of a double it would be rounded twice
        return (struct typed){.type = 'F', .value.f = strtof(digits, NULL), .is_constant = true};
    return (struct typed){.type = 'D', .value.d = real, .is_constant = true};
}

struct typed literals_number(struct evaluation *evaluation, bool is_negated)
{
    char digits[LONGEST_NUMBER] = "";
    take_digits(evaluation, digits);
    struct typed integer = integer_of(evaluation, digits, is_negated);
    return integer.type ? integer : real_of(evaluation, digits);
}

static uint32_t take_code(const char **at, size_t length, int base)
{
    char digits[sizeof "ffff"] = "";
    memcpy(digits, *at, length);
    *at += length;
    return (uint32_t)strtoul(digits, NULL, base);
}

// As in a class file, a NUL takes two bytes, and each half of a surrogate pair three.
static char *put_unit(char *out, uint32_t code)
{
    int more = code >= 0x800 ? 2 : code >= 0x80 || !code;
    *out++ = (char)((more ? 0xff80 >> more : 0) | code >> 6 * more);
    while (more--)
        *out++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return out;
}

// Java does this before it looks for tokens (3.3). The result lasts until the next such text.
void literals_translate_escapes(struct evaluation *evaluation)
{
    static char *translated, *translated_end;
    const char *at = evaluation->at;
    if ((at >= translated && at <= translated_end) || !strstr(at, "\\u"))
        return;
    char *out = translated = realloc(translated, strlen(at) + 1);
    if (!out)
        abort();
    while (*at) {
        size_t marks = *at == '\\' ? strspn(at + 1, "u") : 0;
        if (marks && strspn(at + 1 + marks, "0123456789abcdefABCDEF") >= 4) {
            at += 1 + marks;
            out = put_unit(out, take_code(&at, 4, 16));
            continue;
        }
        if (!strncmp(at, "\\\\", 2))
            *out++ = *at++;
        *out++ = *at++;
    }
    *out = 0;
    translated_end = out;
    evaluation->at = translated;
}

// Takes what follows a backslash.
static uint32_t take_escape(struct evaluation *evaluation, const char **at)
{
    static const char letters[] = "ntrbfs\"'\\", meanings[] = "\n\t\r\b\f \"'\\";
    size_t octal = strspn(*at, "01234567"), longest = **at <= '3' ? 3 : 2;
    if (octal)
        return take_code(at, octal < longest ? octal : longest, 8);
    const char *letter = **at ? strchr(letters, **at) : NULL;
    if (!letter) {
        evaluation_fail(evaluation, "\\%.1s is no escape", *at);
        return 0;
    }
    ++*at;
    return (uint8_t)meanings[letter - letters];
}

// Takes an escape or one character of UTF-8, and gives its code point.
static uint32_t take_character(struct evaluation *evaluation, const char **at)
{
    uint32_t code = (uint8_t) * (*at)++;
    if (code == '\\')
        return take_escape(evaluation, at);
    if (code < 0xc0)
        return code;
    code &= 0x3f >> (1 + (code >= 0xe0) + (code >= 0xf0));
    while ((**at & 0xc0) == 0x80)
        code = code << 6 | (*(*at)++ & 0x3f);
    return code;
}

// `units` must have space for twice as many as the text has bytes.
static jsize decode(struct evaluation *evaluation, const char *at, jchar *units)
{
    jsize count = 0;
    while (*at) {
        if (!strncmp(at, "\\\n", 2)) { // which joins two lines of a text block
            at += 2;
            continue;
        }
        uint32_t code = take_character(evaluation, &at);
        if (code > 0xffff) // UTF-16 needs a pair of surrogates
            units[count++] = (jchar)(0xd7c0 + (code >> 10));
        units[count++] = (jchar)(code > 0xffff ? 0xdc00 + (code & 0x3ff) : code);
    }
    return count;
}

static const char blanks[] = " \t\f";

// Gives the start of the next line, or NULL.
static const char *next_line(const char *line)
{
    line += strcspn(line, "\r\n");
    return *line ? line + 1 + !strncmp(line, "\r\n", 2) : NULL;
}

// Of the blank lines, only that of the closing quotes counts.
static size_t common_indentation(const char *line)
{
    size_t least = SIZE_MAX;
    for (; line; line = next_line(line)) {
        size_t indentation = strspn(line, blanks);
        if (indentation < least && line[indentation] != '\r' && line[indentation] != '\n')
            least = indentation;
    }
    return least;
}

// Removes the first line of a text block, and the white space that is incidental (3.10.6).
static void strip_block(struct evaluation *evaluation, char *text)
{
    const char *line = next_line(text);
    if (!line || !strchr("\r\n", text[strspn(text, blanks)])) {
        evaluation_fail(evaluation, "a text block starts with a line break");
        return;
    }
    size_t indentation = common_indentation(line);
    while (line) {
        const char *next = next_line(line);
        size_t size = strcspn(line, "\r\n");
        while (size && strchr(blanks, line[size - 1]))
            size--;
        if (size) {
            memmove(text, line + indentation, size - indentation);
            text += size - indentation;
        }
        *text++ = next ? '\n' : 0;
        line = next;
    }
}

struct typed literals_text(struct evaluation *evaluation)
{
    const char *quotes = evaluation->at;
    size_t width = strncmp(quotes, "\"\"\"", 3) ? 1 : 3;
    const char *start = quotes + width, *end = start;
    while (*end && strncmp(end, quotes, width) != 0)
        end += *end == '\\' && end[1] ? 2 : 1;
    if (!*end)
        return evaluation_fail(evaluation, "the expression ends too early");
    evaluation->at = end + width;

    char *text = strndup(start, (size_t)(end - start));
    jchar *units = calloc(2 * (size_t)(end - start) + 1, sizeof *units);
    if (!text || !units)
        abort();
    if (width > 1)
        strip_block(evaluation, text);
    jsize count = decode(evaluation, text, units);
    struct typed value = {0};
    if (*quotes == '\'' && count == 1)
        value = (struct typed){.type = 'C', .value.c = *units, .is_constant = true};
    else if (*quotes == '\'')
        evaluation_fail(evaluation, "a string takes double quotes");
    else if (!evaluation_is_idle(evaluation))
        value = strings_constant(evaluation, units, count);
    free(text);
    free(units);
    return value;
}
