// Parses an expression and works it out in one pass. What `&&`, `||` and `?:` pass over is only
// parsed.
#include "replayer/jvm/agent/expressions.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEEPEST = 64, MOST_ARGUMENTS = 32, LONGEST_NAME = 512 };

// By precedence. Of two that begin alike, the longer comes first.
static const struct sign {
    const char *text;
    int level;
} signs[] = {
    {"||", 1}, {"&&", 2},  {"|", 3},  {"^", 4},  {"&", 5},  {"==", 6},         {"!=", 6},
    {"<<", 8}, {">>>", 8}, {">>", 8}, {"<=", 7}, {">=", 7}, {"<", 7},          {">", 7},
    {"+", 9},  {"-", 9},   {"*", 10}, {"/", 10}, {"%", 10}, {"instanceof", 7},
};

static struct typed conditional(struct evaluation *evaluation);

struct typed evaluation_fail(struct evaluation *evaluation, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    if (!*evaluation->error)
        vsnprintf(evaluation->error, sizeof evaluation->error, pattern, arguments);
    va_end(arguments);
    return (struct typed){0};
}

static char peek(struct evaluation *evaluation)
{
    evaluation->at += strspn(evaluation->at, " \t\r\n");
    if (*evaluation->error || !strncmp(evaluation->at, "//", 2))
        evaluation->at += strlen(evaluation->at);
    return *evaluation->at;
}

static bool accept(struct evaluation *evaluation, char wanted)
{
    bool found = peek(evaluation) == wanted;
    evaluation->at += found;
    return found;
}

static struct typed unexpected(struct evaluation *evaluation)
{
    return peek(evaluation)
               ? evaluation_fail(evaluation, "cannot make sense of \"%.40s\"", evaluation->at)
               : evaluation_fail(evaluation, "the expression ends too early");
}

static void expect(struct evaluation *evaluation, char wanted)
{
    if (!accept(evaluation, wanted))
        unexpected(evaluation);
}

static bool is_in_name(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character == '$' ||
           !isascii(character);
}

// Adds it to `name`.
static void take_name(struct evaluation *evaluation, char name[LONGEST_NAME])
{
    size_t size = strlen(name);
    if (!is_in_name(peek(evaluation)))
        unexpected(evaluation);
    while (is_in_name(*evaluation->at) && size < LONGEST_NAME - 2)
        name[size++] = *evaluation->at++;
    name[size] = 0;
}

static struct typed number(struct evaluation *evaluation)
{
    char digits[64], *end;
    size_t size = 0;
    for (const char *at = evaluation->at;
         size < sizeof digits - 1 &&
         (is_in_name(*at) || *at == '.' || (*at && strchr("+-", *at) && tolower(at[-1]) == 'e'));
         evaluation->at = ++at)
        if (*at != '_')
            digits[size++] = (char)tolower(*at);
    digits[size] = 0;
    bool is_binary = !strncmp(digits, "0b", 2);
    jlong whole = (jlong)strtoull(digits + (is_binary ? 2 : 0), &end, is_binary ? 2 : 0);
    if (!*end || !strcmp(end, "l"))
        return operators_convert((struct typed){.type = 'J', .value = {.j = whole}},
                                 *end || whole > UINT32_MAX ? 'J' : 'I');
    double real = strtod(digits, &end);
    if (*end && strcmp(end, "f") != 0 && strcmp(end, "d") != 0)
        return evaluation_fail(evaluation, "%s is no number", digits);
    return operators_convert((struct typed){.type = 'D', .value = {.d = real}},
                             *end == 'f' ? 'F' : 'D');
}

// Gives a code point.
static uint32_t take_character(struct evaluation *evaluation)
{
    static const char escapes[] = "n\nt\tr\rb\bf\fs ";
    const unsigned char *at = (const unsigned char *)evaluation->at;
    uint32_t code = *at++;
    if (code == '\\' && *at == 'u' && strspn((const char *)at + 1, "0123456789abcdefABCDEF") >= 4) {
        code = (uint32_t)strtoul((char[]){(char)at[1], (char)at[2], (char)at[3], (char)at[4], 0},
                                 NULL, 16);
        at += 5;
    } else if (code == '\\' && *at) {
        const char *escape = islower(*at) ? strchr(escapes, *at) : NULL;
        code = escape ? (uint32_t)escape[1] : *at;
        at++;
    } else if (code >= 0xc0) {
        for (code &= 0x3f >> (1 + (code >= 0xe0) + (code >= 0xf0)); (*at & 0xc0) == 0x80; at++)
            code = code << 6 | (*at & 0x3f);
    }
    evaluation->at = (const char *)at;
    return code;
}

static struct typed text(struct evaluation *evaluation, char quote)
{
    JNIEnv *jni = evaluation->jni;
    jchar *units = calloc(2 * strlen(evaluation->at) + 1, sizeof *units);
    jsize count = 0;
    if (!units)
        abort();
    while (*evaluation->at && *evaluation->at != quote) {
        uint32_t code = take_character(evaluation);
        if (code > 0xffff)
            units[count++] = (jchar)(0xd7c0 + (code >> 10));
        units[count++] = (jchar)(code > 0xffff ? 0xdc00 + (code & 0x3ff) : code);
    }
    expect(evaluation, quote);
    struct typed value = quote == '"' ? (struct typed){.type = 'L',
                                                       .value = {.l = JNI(NewString, units, count)},
                                                       .is_literal = true}
                         : count == 1 ? (struct typed){.type = 'C', .value = {.c = *units}}
                                      : evaluation_fail(evaluation, "a string takes double quotes");
    free(units);
    return value;
}

static struct typed call(struct evaluation *evaluation, struct typed owner, const char *name)
{
    struct typed arguments[MOST_ARGUMENTS];
    int count = 0;
    if (peek(evaluation) != ')') {
        do
            arguments[count++] = conditional(evaluation);
        while (count < MOST_ARGUMENTS && accept(evaluation, ','));
    }
    expect(evaluation, ')');
    return evaluation_is_idle(evaluation) ? (struct typed){0}
                                          : members_call(evaluation, owner, name, arguments, count);
}

// A name that is neither a variable nor a class may begin a package's.
static struct typed named(struct evaluation *evaluation)
{
    char name[LONGEST_NAME] = "";
    take_name(evaluation, name);
    if (!strcmp(name, "true") || !strcmp(name, "false"))
        return (struct typed){.type = 'Z', .value = {.z = *name == 't'}};
    if (!strcmp(name, "null"))
        return (struct typed){.type = 'L'};
    if (accept(evaluation, '('))
        return call(evaluation, (struct typed){0}, name);
    if (evaluation_is_idle(evaluation))
        return (struct typed){0};
    struct typed found = members_find_variable(evaluation, name);
    while (!found.type && !(found = members_find_class(evaluation, name)).type &&
           strlen(name) < LONGEST_NAME - 2 && accept(evaluation, '.')) {
        memcpy(name + strlen(name), ".", sizeof ".");
        take_name(evaluation, name);
    }
    return found.type
               ? found
               : evaluation_fail(evaluation,
                                 strchr(name, '.')
                                     ? "%s begins with no variable, and no class that is loaded"
                                     : "there is no %s here",
                                 name);
}

static struct typed primary(struct evaluation *evaluation)
{
    char first = peek(evaluation);
    if (isdigit((unsigned char)first))
        return number(evaluation);
    if (accept(evaluation, '"') || accept(evaluation, '\''))
        return text(evaluation, first);
    if (!accept(evaluation, '('))
        return named(evaluation);
    struct typed value = conditional(evaluation);
    expect(evaluation, ')');
    return value;
}

static struct typed member(struct evaluation *evaluation, struct typed owner)
{
    char name[LONGEST_NAME] = "";
    take_name(evaluation, name);
    if (!evaluation_is_idle(evaluation) &&
        ((!is_reference(owner.type) && owner.type != NAMES_CLASS) || !owner.value.l))
        evaluation_fail(evaluation, "%s has no %s",
                        is_reference(owner.type) ? "null" : "a primitive", name);
    if (accept(evaluation, '('))
        return call(evaluation, owner, name);
    if (evaluation_is_idle(evaluation))
        return (struct typed){0};
    struct typed found = members_find(evaluation->jni, owner, name);
    return found.type ? found
                      : evaluation_fail(evaluation, "there is no field called %s there", name);
}

static struct typed element(struct evaluation *evaluation, struct typed array)
{
    JNIEnv *jni = evaluation->jni;
    struct typed index = operators_unbox(jni, conditional(evaluation));
    expect(evaluation, ']');
    if (evaluation_is_idle(evaluation))
        return (struct typed){0};
    char type =
        (char)(is_reference(array.type) && array.value.l ? element_type(jni, array.value.l) : 0);
    if (!type || !index.type || !strchr("BCSI", index.type))
        return evaluation_fail(evaluation, "[] takes an array and an int");
    jint at = operators_convert(index, 'I').value.i, length = JNI(GetArrayLength, array.value.l);
    return at >= 0 && at < length
               ? (struct typed){.type = type, .value = read_element(jni, array.value.l, at, type)}
               : evaluation_fail(evaluation, "index %d is out of bounds for length %d", at, length);
}

static struct typed postfix(struct evaluation *evaluation)
{
    for (struct typed value = primary(evaluation);;) {
        if (accept(evaluation, '.'))
            value = member(evaluation, value);
        else if (accept(evaluation, '['))
            value = element(evaluation, value);
        else
            return value;
    }
}

bool evaluation_truth(struct evaluation *evaluation, struct typed value)
{
    value = operators_unbox(evaluation->jni, value);
    if (!evaluation_is_idle(evaluation) && value.type != 'Z')
        evaluation_fail(evaluation, "a condition must be a boolean");
    return value.type == 'Z' && value.value.z;
}

static struct typed nested(struct evaluation *evaluation,
                           struct typed (*parse)(struct evaluation *))
{
    if (evaluation->nesting == DEEPEST)
        return evaluation_fail(evaluation, "the expression is nested more than %d deep", DEEPEST);
    evaluation->nesting++;
    struct typed value = parse(evaluation);
    evaluation->nesting--;
    return value;
}

static struct typed unary(struct evaluation *evaluation)
{
    static const struct typed minus_one = {.type = 'I', .value = {.i = -1}};
    if (accept(evaluation, '!'))
        return (struct typed){
            .type = 'Z', .value = {.z = !evaluation_truth(evaluation, nested(evaluation, unary))}};
    if (accept(evaluation, '-'))
        return operators_apply(evaluation, "*", minus_one, nested(evaluation, unary));
    if (accept(evaluation, '~'))
        return operators_apply(evaluation, "^", minus_one, nested(evaluation, unary));
    return postfix(evaluation);
}

static const struct sign *next_sign(struct evaluation *evaluation)
{
    peek(evaluation);
    for (const struct sign *sign = signs; sign < signs + COUNT_OF(signs); sign++)
        if (!strncmp(evaluation->at, sign->text, strlen(sign->text)))
            return sign;
    return NULL;
}

static struct typed binary(struct evaluation *evaluation, int lowest)
{
    enum { EITHER = 1, BOTH };
    struct typed left = unary(evaluation);
    for (const struct sign *sign; (sign = next_sign(evaluation)) && sign->level >= lowest;) {
        evaluation->at += strlen(sign->text);
        if (sign->level > BOTH) {
            left =
                operators_apply(evaluation, sign->text, left, binary(evaluation, sign->level + 1));
            continue;
        }
        bool first = evaluation_truth(evaluation, left), decides = first == (sign->level == EITHER);
        evaluation->skipping += decides;
        bool second = evaluation_truth(evaluation, binary(evaluation, sign->level + 1));
        evaluation->skipping -= decides;
        left = (struct typed){.type = 'Z', .value = {.z = decides ? first : second}};
    }
    return left;
}

static struct typed choice(struct evaluation *evaluation)
{
    struct typed value = binary(evaluation, 0), branches[2];
    if (!accept(evaluation, '?'))
        return value;
    bool holds = evaluation_truth(evaluation, value);
    for (int i = 0; i < 2; i++) {
        if (i)
            expect(evaluation, ':');
        evaluation->skipping += holds == i;
        branches[i] = conditional(evaluation);
        evaluation->skipping -= holds == i;
    }
    return branches[!holds];
}

static struct typed conditional(struct evaluation *evaluation)
{
    return nested(evaluation, choice);
}

struct typed evaluate_next(struct evaluation *evaluation)
{
    struct typed value = conditional(evaluation);
    if (!accept(evaluation, ',') && !accept(evaluation, ';') && peek(evaluation))
        unexpected(evaluation);
    peek(evaluation);
    if (value.type == NAMES_CLASS)
        value.type = 'L';
    return value;
}

struct typed evaluate_whole(struct evaluation *evaluation)
{
    struct typed value = evaluate_next(evaluation);
    return peek(evaluation) ? unexpected(evaluation) : value;
}

struct evaluation evaluation_of(JNIEnv *jni, const struct jvm_query *query)
{
    static jvmtiFrameInfo frames[MOST_FRAMES];
    struct evaluation evaluation = {.jni = jni,
                                    .thread = thread_numbered(query->thread),
                                    .at = (const char *)(query + 1),
                                    .may_call = query->licence == WITH_CALLS,
                                    .skipping = query->licence == ONLY_PARSE};
    int count = evaluation.thread ? frames_of(evaluation.thread, frames, &evaluation.depth) : 0;
    evaluation.depth += query->frame;
    if (query->frame >= 0 && query->frame < count)
        evaluation.frame = frames[query->frame];
    return evaluation;
}
