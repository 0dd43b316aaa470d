// Reads Java's literals, by section 3.10 of the language specification.
#include "replayer/jvm/agent/expressions.h"

#include <ctype.h>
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
    return (struct typed){
        .type = *end || bits > largest_int ? 'J' : 'I', .value.j = (jlong)bits, .is_literal = true};
}

static struct typed real_of(struct evaluation *evaluation, const char *digits)
{
    char *end;
    double real = strtod(digits, &end);
    bool looks_real = strpbrk(digits, strncmp(digits, "0x", 2) ? ".efd" : "p");
    if (!looks_real || (*end && strcmp(end, "f") != 0 && strcmp(end, "d") != 0))
        return evaluation_fail(evaluation, "%s is no number", digits);
    if (*end == 'f') // by way of a double it would be rounded twice
        return (struct typed){.type = 'F', .value.f = strtof(digits, NULL)};
    return (struct typed){.type = 'D', .value.d = real};
}

struct typed literals_number(struct evaluation *evaluation, bool is_negated)
{
    char digits[LONGEST_NUMBER] = "";
    take_digits(evaluation, digits);
    struct typed integer = integer_of(evaluation, digits, is_negated);
    return integer.type ? integer : real_of(evaluation, digits);
}

static uint32_t take_code(struct evaluation *evaluation, size_t length, int base)
{
    char digits[sizeof "ffff"] = "";
    memcpy(digits, evaluation->at, length);
    evaluation->at += length;
    return (uint32_t)strtoul(digits, NULL, base);
}

// Takes what follows a backslash.
static uint32_t take_escape(struct evaluation *evaluation)
{
    static const char letters[] = "ntrbfs", meanings[] = "\n\t\r\b\f ";
    const char *at = evaluation->at;
    if (*at == 'u' && strspn(at + 1, "0123456789abcdefABCDEF") >= 4) {
        evaluation->at++;
        return take_code(evaluation, 4, 16);
    }
    size_t octal = strspn(at, "01234567"), longest = *at <= '3' ? 3 : 2;
    if (octal)
        return take_code(evaluation, octal < longest ? octal : longest, 8);
    const char *letter = strchr(letters, *at);
    evaluation->at++;
    return (uint8_t)(letter ? meanings[letter - letters] : *at);
}

// Takes an escape or one character of UTF-8, and gives its code point.
static uint32_t take_character(struct evaluation *evaluation)
{
    uint32_t code = (uint8_t)*evaluation->at++;
    if (code == '\\' && *evaluation->at)
        return take_escape(evaluation);
    if (code < 0xc0)
        return code;
    code &= 0x3f >> (1 + (code >= 0xe0) + (code >= 0xf0));
    while ((*evaluation->at & 0xc0) == 0x80)
        code = code << 6 | (*evaluation->at++ & 0x3f);
    return code;
}

// `units` must have space for all the rest of the expression, in UTF-16.
static struct typed take_quoted(struct evaluation *evaluation, jchar *units)
{
    JNIEnv *jni = evaluation->jni;
    char quote = *evaluation->at++;
    jsize count = 0;
    while (*evaluation->at && *evaluation->at != quote) {
        uint32_t code = take_character(evaluation);
        if (code > 0xffff) // UTF-16 needs a pair of surrogates
            units[count++] = (jchar)(0xd7c0 + (code >> 10));
        units[count++] = (jchar)(code > 0xffff ? 0xdc00 + (code & 0x3ff) : code);
    }
    if (!*evaluation->at)
        return evaluation_fail(evaluation, "the expression ends too early");
    evaluation->at++;
    if (quote == '"')
        return (struct typed){
            .type = 'L', .value.l = JNI(NewString, units, count), .is_literal = true};
    if (count != 1)
        return evaluation_fail(evaluation, "a string takes double quotes");
    return (struct typed){.type = 'C', .value.c = *units, .is_literal = true};
}

struct typed literals_text(struct evaluation *evaluation)
{
    jchar *units = calloc(2 * strlen(evaluation->at), sizeof *units);
    if (!units)
        abort();
    struct typed text = take_quoted(evaluation, units);
    free(units);
    return text;
}
