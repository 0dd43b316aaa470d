// Java's operators, with the promotions of section 5.6.
#include "replayer/jvm/agent/evaluator/evaluator.h"

static bool is_real(char type)
{
    return type == 'F' || type == 'D';
}

static struct typed truth(bool holds)
{
    return (struct typed){.type = 'Z', .value.z = holds};
}

// A long double holds any long exactly.
static long double number_in(struct typed number)
{
    return is_real(number.type) ? (long double)operators_convert(number, 'D').value.d
                                : (long double)operators_convert(number, 'J').value.j;
}

static struct typed compare(const char *sign, long double a, long double b)
{
    if (*sign == '!')
        return truth(a != b);
    return truth((a < b && *sign == '<') || (a > b && *sign == '>') || (a == b && sign[1] == '='));
}

// This does what fmod() does, since the agent may not link libm.
static double remainder_of(double a, double b)
{
    double rest = __builtin_fabs(a), divisor = __builtin_fabs(b), part = divisor;
    if (!(divisor > 0) || !__builtin_isfinite(a))
        return __builtin_nan("");
    while (part <= rest / 2)
        part *= 2;
    while (rest >= divisor) {
        rest -= rest >= part ? part : 0;
        part /= 2;
    }
    return __builtin_copysign(rest, a);
}

// A float's result is rounded twice this way, which gives the same as rounding it once.
static struct typed on_reals(const char *sign, double a, double b)
{
    if (*sign == '%')
        return (struct typed){.type = 'D', .value = {.d = remainder_of(a, b)}};
    return (struct typed){.type = 'D',
                          .value = {.d = *sign == '+'   ? a + b
                                         : *sign == '-' ? a - b
                                         : *sign == '*' ? a * b
                                                        : a / b}};
}

static struct typed on_wholes(const char *sign, jlong a, jlong b, bool is_long)
{
    uint64_t x = (uint64_t)a, y = (uint64_t)b, shift = y & (is_long ? 63 : 31), result;
    switch (*sign) {
    case '+':
        result = x + y;
        break;
    case '-':
        result = x - y;
        break;
    case '*':
        result = x * y;
        break;
    case '/':
        result = b == -1 ? -x : (uint64_t)(a / b);
        break;
    case '%':
        result = b == -1 ? 0 : (uint64_t)(a % b);
        break;
    case '<':
        result = x << shift;
        break;
    case '>':
        result = !sign[2] ? (uint64_t)(a >> shift) : (is_long ? x : (uint32_t)x) >> shift;
        break;
    default:
        result = *sign == '&' ? x & y : *sign == '|' ? x | y : x ^ y;
    }
    return (struct typed){.type = 'J', .value = {.j = (jlong)result}};
}

static char promoted_type(char left, char right)
{
    const char *type = "DFJI";
    while (type[1] && left != *type && right != *type)
        type++;
    return *type;
}

static struct typed on_numbers(struct evaluation *evaluation, const char *sign, struct typed left,
                               struct typed right)
{
    bool shifts = strchr("<>", *sign) && sign[1] == *sign;
    if ((shifts || strchr("&|^", *sign)) && (is_real(left.type) || is_real(right.type)))
        return evaluation_fail(evaluation, "%s takes whole numbers", sign);

    // A long distance does not make the result of a shift a long.
    char type = promoted_type(left.type, (char)(shifts ? 'I' : right.type));
    left = operators_convert(left, type);
    right = operators_convert(right, type);
    long double a = number_in(left), b = number_in(right);
    if (!is_real(type) && strchr("/%", *sign) && b == 0) {
        EVALUATION_THROW(evaluation, "that divides by zero");
        return (struct typed){.type = type};
    }
    struct typed result;
    if (!shifts && strchr("=!<>", *sign))
        result = compare(sign, a, b);
    else if (is_real(type))
        result = operators_convert(on_reals(sign, (double)a, (double)b), type);
    else
        result = operators_convert(on_wholes(sign, (jlong)a, (jlong)b, type == 'J'), type);
    result.is_constant = left.is_constant && right.is_constant;
    return result;
}

// A constant is interned only where calls are allowed, so elsewhere equal texts prove nothing.
static bool is_same_object(struct evaluation *evaluation, struct typed left, struct typed right)
{
    JNIEnv *jni = evaluation->jni;
    if (JNI(IsSameObject, left.value.l, right.value.l))
        return true;
    if (!strings_are_equal(jni, left.value.l, right.value.l))
        return false;
    if (left.is_constant + right.is_constant > !evaluation->compares_text)
        return true;
    if (!evaluation->only_types && (!left.place.kind || !right.place.kind))
        evaluation_may_call(evaluation, "intern", "a string");
    return false;
}

// An Object that holds a string is joined too, although javac would want a cast.
static bool is_text(struct evaluation *evaluation, struct typed value)
{
    return value.type == 'L' && (!strcmp(conversions_type_of(evaluation, value), STRING_TYPE) ||
                                 is_string(evaluation->jni, value.value.l));
}

struct typed operators_apply(struct evaluation *evaluation, const char *sign, struct typed left,
                             struct typed right)
{
    bool equates = *sign == '=' || *sign == '!',
         is_constant = left.is_constant && right.is_constant;
    if (evaluation_is_idle(evaluation))
        return (struct typed){0};
    if (equates && is_reference(left.type) && is_reference(right.type))
        return (struct typed){.type = 'Z',
                              .value.z = is_same_object(evaluation, left, right) == (*sign == '='),
                              .is_constant = is_constant};
    if (*sign == '+' && (is_text(evaluation, left) || is_text(evaluation, right)))
        return strings_join(evaluation, left, right);
    left = conversions_unbox(evaluation, left);
    right = conversions_unbox(evaluation, right);
    if (left.type == 'Z' && right.type == 'Z' && (equates || strchr("&|^", *sign)))
        return (struct typed){.type = 'Z',
                              .value.z = on_numbers(evaluation, sign, left, right).value.z,
                              .is_constant = is_constant};
    return is_number(left.type) && is_number(right.type)
               ? on_numbers(evaluation, sign, left, right)
               : evaluation_fail(evaluation, "%s takes numbers", sign);
}

struct typed operators_apply_unary(struct evaluation *evaluation, char sign, struct typed operand)
{
    if (evaluation_is_idle(evaluation))
        return (struct typed){0};
    if (sign == '!')
        return (struct typed){.type = 'Z',
                              .value.z = !evaluation_truth(evaluation, operand),
                              .is_constant = operand.is_constant};
    operand = conversions_unbox(evaluation, operand);
    if (!is_number(operand.type) || (sign == '~' && is_real(operand.type)))
        return evaluation_fail(evaluation, "%c takes a %snumber", sign,
                               sign == '~' ? "whole " : "");

    // Unlike a subtraction from zero, a multiplication gets the sign of 0.0 right.
    struct typed factor = {.type = 'I', .value.i = sign == '+' ? 1 : -1, .is_constant = true};
    return on_numbers(evaluation, sign == '~' ? "^" : "*", factor, operand);
}

// Gives the primitive type that the operand has, or that its box holds; or 0.
static char primitive_type_of(struct evaluation *evaluation, struct typed value)
{
    return (char)(is_reference(value.type)
                      ? signature_unboxed(conversions_type_of(evaluation, value))
                      : value.type);
}

static bool is_null(struct typed operand)
{
    return operand.signature && !strcmp(operand.signature, NULL_TYPE);
}

// The rules are those of section 15.25.
struct typed operators_balance(struct evaluation *evaluation, struct typed chosen,
                               struct typed other)
{
    if (strchr("VT", chosen.type) || strchr("VT", other.type))
        return evaluation_fail(evaluation, "?: takes two values");
    char a = primitive_type_of(evaluation, chosen), b = primitive_type_of(evaluation, other);
    if (a && a == b)
        return chosen.type == other.type ? chosen : conversions_unbox(evaluation, chosen);
    if (is_number(a) && is_number(b)) {
        char type = promoted_type(a, b);
        if (strchr("BS", a) && strchr("BS", b))
            type = 'S';
        else if (conversions_is_narrow_constant(other, a))
            type = a;
        else if (conversions_is_narrow_constant(chosen, b))
            type = b;
        return operators_convert(conversions_unbox(evaluation, chosen), type);
    }
    chosen = conversions_box(evaluation, chosen);
    const char *type =
        signature_union(conversions_type_of(evaluation, chosen),
                        b ? signature_of_box(b) : conversions_type_of(evaluation, other));
    struct typed value = typed_as(type, chosen.value);
    value.is_constant = chosen.is_constant && !strcmp(type, STRING_TYPE);
    value.has_null_operand =
        (chosen.is_inferred && is_null(other)) || (other.is_inferred && is_null(chosen));
    value.place = chosen.place;
    return value;
}
