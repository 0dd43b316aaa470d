// Java's operators, with the promotions of section 5.6 of the language specification.
#include "replayer/jvm/agent/expressions.h"

#include <stdlib.h>

struct typed operators_unbox(JNIEnv *jni, struct typed value)
{
    struct typed inner = {0};
    if (value.type == 'L' && value.value.l)
        inner.type = unbox(jni, value.value.l, &inner.value);
    return inner.type ? inner : value;
}

static bool is_number(struct typed value)
{
    return value.type && strchr("BCSIJFD", value.type);
}

static bool is_real(char type)
{
    return type == 'F' || type == 'D';
}

// A long double holds any long exactly.
static long double number_in(struct typed number)
{
    switch (number.type) {
#define X(tag, Name, member)                                                                       \
    case tag:                                                                                      \
        return number.value.member;
        EACH_TYPE(X)
#undef X
    default:
        return 0;
    }
}

struct typed operators_convert(struct typed number, char type)
{
    long double exact = number_in(number);
    return (struct typed){.type = type,
                          .value = type == 'F'   ? (jvalue){.f = (float)exact}
                                   : type == 'D' ? (jvalue){.d = (double)exact}
                                                 : (jvalue){.j = (jlong)exact}};
}

static struct typed truth(bool holds)
{
    return (struct typed){.type = 'Z', .value = {.z = holds}};
}

static bool holds_string(JNIEnv *jni, struct typed value)
{
    return value.type == 'L' && is_string(jni, value.value.l);
}

bool operators_equal_strings(JNIEnv *jni, struct typed first, struct typed second)
{
    if (!holds_string(jni, first) || !holds_string(jni, second))
        return false;
    char *a = string_text(jni, first.value.l, INT32_MAX),
         *b = string_text(jni, second.value.l, INT32_MAX);
    bool equal = !strcmp(a, b);
    free(a);
    free(b);
    return equal;
}

static char *text_of(struct evaluation *evaluation, struct typed value)
{
    JNIEnv *jni = evaluation->jni;
    value = operators_unbox(jni, value);
    if (value.type == 'C')
        value = (struct typed){.type = 'L', .value = {.l = JNI(NewString, &value.value.c, 1)}};
    if (is_reference(value.type) && value.value.l && !is_string(jni, value.value.l))
        value = members_call(evaluation, value, "toString", NULL, 0);
    if (!is_reference(value.type) || !value.value.l)
        return value.type ? preview(jni, value.type, value.value) : strdup("");
    const char *own = JNI(GetStringUTFChars, value.value.l, NULL);
    char *text = strdup(own);
    JNI(ReleaseStringUTFChars, value.value.l, own);
    return text;
}

static struct typed join(struct evaluation *evaluation, struct typed left, struct typed right)
{
    JNIEnv *jni = evaluation->jni;
    char *first = text_of(evaluation, left), *second = text_of(evaluation, right),
         *both = format("%s%s", first, second);
    struct typed joined = {.type = 'L', .value = {.l = JNI(NewStringUTF, both)}};
    free(first);
    free(second);
    free(both);
    return joined;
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

static struct typed on_reals(struct evaluation *evaluation, const char *sign, double a, double b)
{
    if (*sign == '%')
        return (struct typed){.type = 'D', .value = {.d = remainder_of(a, b)}};
    if (!strchr("+-*/", *sign))
        return evaluation_fail(evaluation, "%s takes whole numbers", sign);
    return (struct typed){.type = 'D',
                          .value = {.d = *sign == '+'   ? a + b
                                         : *sign == '-' ? a - b
                                         : *sign == '*' ? a * b
                                                        : a / b}};
}

static struct typed on_wholes(struct evaluation *evaluation, const char *sign, jlong a, jlong b,
                              bool is_long)
{
    uint64_t x = (uint64_t)a, y = (uint64_t)b, shift = y & (is_long ? 63 : 31), result;
    if (strchr("/%", *sign) && !b)
        return evaluation->only_types ? (struct typed){.type = 'J'}
                                      : evaluation_fail(evaluation, "that divides by zero");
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

static bool is_narrow_literal(struct typed number, char type)
{
    if (!number.is_literal || number.type != 'I' || !strchr("BCS", type))
        return false;
    return number_in(operators_convert(number, type)) == number.value.i;
}

// The rules are those of section 15.25.2.
struct typed operators_balance(JNIEnv *jni, struct typed chosen, struct typed other)
{
    struct typed a = operators_unbox(jni, chosen), b = operators_unbox(jni, other);
    if (!is_number(a) || !is_number(b) || a.type == b.type)
        return chosen;
    if (is_narrow_literal(b, a.type))
        return a;
    if (is_narrow_literal(a, b.type))
        return operators_convert(a, b.type);
    if (strchr("BS", a.type) && strchr("BS", b.type))
        return operators_convert(a, 'S');
    return operators_convert(a, promoted_type(a.type, b.type));
}

static struct typed on_numbers(struct evaluation *evaluation, const char *sign, struct typed left,
                               struct typed right)
{
    bool shifts = strchr("<>", *sign) && sign[1] == *sign;

    // A long distance does not make the result of a shift a long.
    char type = promoted_type(left.type, (char)(shifts && right.type == 'J' ? 'I' : right.type));
    long double a = number_in(operators_convert(left, type)),
                b = number_in(operators_convert(right, type));
    if (!shifts && strchr("=!<>", *sign))
        return compare(sign, a, b);
    struct typed result = operators_convert(
        is_real(type) ? on_reals(evaluation, sign, (double)a, (double)b)
                      : on_wholes(evaluation, sign, (jlong)a, (jlong)b, type == 'J'),
        type);
    result.is_literal = left.is_literal && right.is_literal;
    return result;
}

struct typed operators_apply(struct evaluation *evaluation, const char *sign, struct typed left,
                             struct typed right)
{
    JNIEnv *jni = evaluation->jni;
    bool equates = *sign == '=' || *sign == '!';
    if (evaluation_is_idle(evaluation))
        return (struct typed){0};
    if (*sign == 'i')
        return is_reference(left.type) && right.type == NAMES_CLASS
                   ? truth(left.value.l && JNI(IsInstanceOf, left.value.l, right.value.l))
                   : evaluation_fail(evaluation, "instanceof takes an object and a class");
    if (equates && is_reference(left.type) && is_reference(right.type))
        return truth((left.is_literal || right.is_literal
                          ? operators_equal_strings(jni, left, right)
                          : JNI(IsSameObject, left.value.l, right.value.l)) == (*sign == '='));
    if (*sign == '+' && (holds_string(jni, left) || holds_string(jni, right) ||
                         (left.type == 'L' && !left.value.l)))
        return join(evaluation, left, right);
    left = operators_unbox(jni, left);
    right = operators_unbox(jni, right);
    if (left.type == 'Z' && right.type == 'Z' && (equates || strchr("&|^", *sign)))
        return truth(on_numbers(evaluation, sign, left, right).value.z);
    return is_number(left) && is_number(right)
               ? on_numbers(evaluation, sign, left, right)
               : evaluation_fail(evaluation, "%s takes numbers", sign);
}
