// Parses an expression and evaluates it as it goes. An operand that `&&`, `||` or `?:` skips calls
// no method and causes no error.
#include "replayer/jvm/agent/expressions.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEEPEST = 64, MOST_ARGUMENTS = 32, LONGEST_NAME = 512 };

// A higher level binds more tightly. Where one sign starts with another, the longer comes first.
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

// Appends the next identifier to `name`.
static void take_name(struct evaluation *evaluation, char name[LONGEST_NAME])
{
    size_t size = strlen(name);
    if (!is_name_character(peek(evaluation)))
        unexpected(evaluation);
    while (is_name_character(*evaluation->at) && size < LONGEST_NAME - 2)
        name[size++] = *evaluation->at++;
    name[size] = 0;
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

// A name that is neither a variable nor a class may be the start of a qualified class name.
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
    if (!found.type)
        found = members_find_class(evaluation, name);
    while (!found.type && strlen(name) < LONGEST_NAME - 2 && accept(evaluation, '.')) {
        memcpy(name + strlen(name), ".", sizeof ".");
        take_name(evaluation, name);
        found = members_find_class(evaluation, name);
    }
    return found.type
               ? found
               : evaluation_fail(evaluation,
                                 strchr(name, '.')
                                     ? "%s begins with no variable, and no class that is loaded"
                                     : "there is no %s here",
                                 name);
}

static bool starts_number(struct evaluation *evaluation)
{
    bool jvm_has_point = peek(evaluation) == '.';
    return isdigit((unsigned char)evaluation->at[jvm_has_point]);
}

static struct typed primary(struct evaluation *evaluation)
{
    if (starts_number(evaluation))
        return literals_number(evaluation, false);
    if (peek(evaluation) == '"' || peek(evaluation) == '\'')
        return literals_text(evaluation);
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
    if (evaluation->only_types && !is_reference(type))
        return (struct typed){.type = type};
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
    static const struct typed minus_one = {.type = 'I', .value.i = -1, .is_literal = true};
    if (accept(evaluation, '!'))
        return (struct typed){
            .type = 'Z', .value = {.z = !evaluation_truth(evaluation, nested(evaluation, unary))}};
    if (accept(evaluation, '-')) {
        struct typed operand = starts_number(evaluation) ? literals_number(evaluation, true)
                                                         : nested(evaluation, unary);
        return operators_apply(evaluation, "*", minus_one, operand);
    }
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
    for (const struct sign *sign = next_sign(evaluation); sign && sign->level >= lowest;
         sign = next_sign(evaluation)) {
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

// Parses an operand of `?:` without evaluating it, and gives where it started.
static const char *skip_operand(struct evaluation *evaluation)
{
    const char *start = evaluation->at;
    evaluation->skipping++;
    conditional(evaluation);
    evaluation->skipping--;
    return start;
}

// Reads the operand that `?:` does not choose, to learn its type. That stays unknown if the
// operand calls a method, or reads a field of null.
static struct typed read_for_type(struct evaluation copy, const char *text)
{
    copy.at = text;
    copy.may_call = false;
    copy.only_types = true;
    struct typed value = conditional(&copy);
    return *copy.error ? (struct typed){0} : value;
}

static struct typed choice(struct evaluation *evaluation)
{
    struct typed condition = binary(evaluation, 0);
    if (!accept(evaluation, '?'))
        return condition;
    bool holds = evaluation_truth(evaluation, condition);
    const char *first = skip_operand(evaluation);
    expect(evaluation, ':');
    const char *second = skip_operand(evaluation), *end = evaluation->at;
    if (evaluation_is_idle(evaluation))
        return (struct typed){0};
    struct typed other = read_for_type(*evaluation, holds ? second : first);
    evaluation->at = holds ? first : second;
    struct typed chosen = conditional(evaluation);
    evaluation->at = end;

    return operators_balance(evaluation->jni, chosen, other);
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
