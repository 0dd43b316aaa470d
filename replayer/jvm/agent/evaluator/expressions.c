// Parses operators and casts. An operand that `&&`, `||` or `?:` skips calls no method and throws
// nothing.
#include "replayer/jvm/agent/evaluator/evaluator.h"

enum { EITHER = 1, BOTH, RELATION = 7 };

// A higher level binds more tightly. Where one sign starts with another, the longer comes first.
static const struct sign {
    const char *text;
    int level;
} signs[] = {
    {"||", EITHER},   {"&&", BOTH},     {"|", 3},        {"^", 4},        {"&", 5},
    {"==", 6},        {"!=", 6},        {"<<", 8},       {">>>", 8},      {">>", 8},
    {"<=", RELATION}, {">=", RELATION}, {"<", RELATION}, {">", RELATION}, {"+", 9},
    {"-", 9},         {"*", 10},        {"/", 10},       {"%", 10},
};

static struct typed unary(struct evaluation *evaluation);

bool evaluation_truth(struct evaluation *evaluation, struct typed value)
{
    if (evaluation_is_idle(evaluation))
        return false;
    value = conversions_unbox(evaluation, value);
    if (value.type != 'Z')
        evaluation_fail(evaluation, "a condition must be a boolean");
    return value.type == 'Z' && value.value.z;
}

static struct typed nested(struct evaluation *evaluation,
                           struct typed (*parse)(struct evaluation *))
{
    if (!syntax_descend(evaluation))
        return (struct typed){0};
    struct typed value = parse(evaluation);
    evaluation->nesting--;
    return value;
}

// `(a) - b` is a subtraction, unless `a` is a primitive type (15.16).
static bool starts_cast(const struct evaluation *evaluation)
{
    struct evaluation ahead = *evaluation;
    ahead.skipping++;
    if (!syntax_accept(&ahead, '('))
        return false;
    bool is_primitive = syntax_starts_primitive(&ahead);
    syntax_type(&ahead);
    if (!syntax_accept(&ahead, ')'))
        return false;
    char next = syntax_peek(&ahead);
    return is_primitive || syntax_starts_name(&ahead) || syntax_starts_number(&ahead) ||
           (next && strchr("(\"'~", next)) || (next == '!' && ahead.at[1] != '=');
}

static struct typed cast(struct evaluation *evaluation)
{
    syntax_expect(evaluation, '(');
    const char *type = syntax_type(evaluation);
    syntax_expect(evaluation, ')');
    struct typed operand = nested(evaluation, unary);
    return evaluation_is_idle(evaluation) ? (struct typed){0}
                                          : conversions_cast(evaluation, operand, type);
}

// These look like operators, but start an assignment or a lambda.
static bool starts_step_or_arrow(const char *at)
{
    return !strncmp(at, "++", 2) || !strncmp(at, "--", 2) || !strncmp(at, "->", 2);
}

static struct typed unary(struct evaluation *evaluation)
{
    char sign = syntax_peek(evaluation);
    if (starts_step_or_arrow(evaluation->at))
        return syntax_unexpected(evaluation);
    if (sign == '(' && starts_cast(evaluation))
        return cast(evaluation);
    if (!sign || !strchr("+-~!", sign))
        return primaries_parse(evaluation);
    evaluation->at++;
    struct typed operand = sign == '-' && syntax_starts_number(evaluation)
                               ? literals_number(evaluation, true)
                               : nested(evaluation, unary);
    return operators_apply_unary(evaluation, sign, operand);
}

static const struct sign *next_sign(struct evaluation *evaluation)
{
    syntax_peek(evaluation);
    const char *at = evaluation->at;
    for (const struct sign *sign = signs; sign < signs + COUNT_OF(signs); sign++)
        if (!strncmp(at, sign->text, strlen(sign->text)))
            return starts_step_or_arrow(at) || at[strlen(sign->text)] == '=' ? NULL : sign;
    return NULL;
}

static struct typed instance_of(struct evaluation *evaluation, struct typed value)
{
    syntax_accept_word(evaluation, "final");
    const char *type = syntax_type(evaluation);
    const char *name = syntax_starts_name(evaluation) ? syntax_name(evaluation) : NULL;
    if (syntax_peek(evaluation) == '(')
        return evaluation_fail(evaluation, "record patterns are not supported");
    if (evaluation_is_idle(evaluation))
        return (struct typed){0};
    if (!is_reference(value.type) || !is_reference(*type))
        return evaluation_fail(evaluation, "instanceof takes an object and a class");
    bool matches = value.value.l && classes_is_instance(evaluation, value.value.l, type);
    if (name && evaluation->binding_count == MOST_BINDINGS)
        return evaluation_fail(evaluation, "there are more than %d patterns", MOST_BINDINGS);
    if (name)
        evaluation->bindings[evaluation->binding_count++] =
            (struct binding){.name = name,
                             .signature = type,
                             .type = *type,
                             .value.l = matches ? value.value.l : NULL};
    return (struct typed){.type = 'Z', .value.z = matches};
}

static struct typed binary(struct evaluation *evaluation, int lowest);

// Whether a skipped operand is a constant matters only if the first one is.
static struct typed short_circuit(struct evaluation *evaluation, struct typed left, int level)
{
    bool first = evaluation_truth(evaluation, left), decides = first == (level == EITHER);
    int *mode = left.is_constant || evaluation->only_types ? &evaluation->only_types
                                                           : &evaluation->skipping;
    *mode += decides;
    struct typed right = binary(evaluation, level + 1);
    bool second = evaluation_truth(evaluation, right);
    *mode -= decides;
    return (struct typed){.type = 'Z',
                          .value.z = decides ? first : second,
                          .is_constant = left.is_constant && right.is_constant};
}

static struct typed binary(struct evaluation *evaluation, int lowest)
{
    struct typed left = unary(evaluation);
    for (;;) {
        if (lowest <= RELATION && syntax_accept_word(evaluation, "instanceof")) {
            left = instance_of(evaluation, left);
            continue;
        }
        const struct sign *sign = next_sign(evaluation);
        if (!sign || sign->level < lowest)
            return left;
        evaluation->at += strlen(sign->text);
        if (sign->level <= BOTH)
            left = short_circuit(evaluation, left, sign->level);
        else
            left =
                operators_apply(evaluation, sign->text, left, binary(evaluation, sign->level + 1));
    }
}

// The operand of `?:` that is not chosen still has a say in the type.
static struct typed operand_of_choice(struct evaluation *evaluation, bool is_chosen)
{
    evaluation->only_types += !is_chosen;
    struct typed value = expressions_parse(evaluation);
    evaluation->only_types -= !is_chosen;
    return value;
}

static struct typed choice(struct evaluation *evaluation)
{
    struct typed condition = binary(evaluation, 0);
    if (!syntax_accept(evaluation, '?'))
        return condition;
    bool holds = evaluation_truth(evaluation, condition);
    struct typed first = operand_of_choice(evaluation, holds);
    syntax_expect(evaluation, ':');
    struct typed second = operand_of_choice(evaluation, !holds);
    if (evaluation_is_idle(evaluation))
        return (struct typed){0};
    struct typed value =
        operators_balance(evaluation, holds ? first : second, holds ? second : first);
    value.is_constant &= condition.is_constant && first.is_constant && second.is_constant;
    return value;
}

struct typed expressions_parse(struct evaluation *evaluation)
{
    return nested(evaluation, choice);
}

struct typed evaluate_next(struct evaluation *evaluation)
{
    literals_translate_escapes(evaluation);
    struct typed value = expressions_parse(evaluation);
    if (!syntax_accept(evaluation, ',') && !syntax_accept(evaluation, ';') &&
        syntax_peek(evaluation))
        syntax_unexpected(evaluation);
    if (value.type == NAMES_CLASS && !evaluation_is_idle(evaluation))
        value = classes_literal(evaluation, value.signature);
    syntax_peek(evaluation);
    return value;
}

struct typed evaluate_whole(struct evaluation *evaluation)
{
    struct typed value = evaluate_next(evaluation);
    return syntax_peek(evaluation) ? syntax_unexpected(evaluation) : value;
}
