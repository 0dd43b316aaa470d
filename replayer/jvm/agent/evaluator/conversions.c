// Converts values from one type to another, by chapter 5.
#include "replayer/jvm/agent/evaluator/evaluator.h"

struct typed operators_unbox(JNIEnv *jni, struct typed value)
{
    struct typed inner = {0};
    if (value.type == 'L' && value.value.l)
        inner.type = unbox(jni, value.value.l, &inner.value);
    return inner.type ? inner : value;
}

// A long double holds any long exactly.
static long double exact_value(struct typed number)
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

// A real becomes the nearest long or int, and a narrower type takes the low bits of that (5.1.3).
static jlong whole_part(long double real, char type)
{
    jlong most = type == 'J' ? INT64_MAX : INT32_MAX, least = -most - 1;
    if (__builtin_isnan(real))
        return 0;
    return real >= most ? most : real <= least ? least : (jlong)real;
}

struct typed operators_convert(struct typed number, char type)
{
    long double exact = exact_value(number);
    struct typed result = {.type = type, .is_constant = number.is_constant};
    if (type == 'F')
        result.value.f = (float)exact;
    else if (type == 'D')
        result.value.d = (double)exact;
    else if (number.type == 'F' || number.type == 'D')
        result.value.j = whole_part(exact, type);
    else
        result.value.j = (jlong)exact;
    return result;
}

const char *conversions_type_of(struct evaluation *evaluation, struct typed value)
{
    JNIEnv *jni = evaluation->jni;
    OWNED char *own = NULL;
    if (!is_reference(value.type))
        return signature_intern(&value.type, 1);
    if (value.signature)
        return value.signature;
    if (!value.value.l || JVMTI(GetClassSignature, JNI(GetObjectClass, value.value.l), &own, NULL))
        return NULL_TYPE;
    return signature_first(own);
}

bool conversions_can_widen(char from, char to)
{
    static const char order[] = "BSCIJFD";
    if (from == to)
        return true;
    return is_number(from) && is_number(to) && to != 'C' && strchr(order, from) < strchr(order, to);
}

bool conversions_is_narrow_constant(struct typed number, char type)
{
    return number.is_constant && number.type == 'I' && type && strchr("BCS", type) &&
           exact_value(operators_convert(number, type)) == number.value.i;
}

struct typed conversions_unbox(struct evaluation *evaluation, struct typed value)
{
    if (value.type != 'L')
        return value;
    char type = signature_unboxed(conversions_type_of(evaluation, value));
    if (!type || value.value.l)
        return operators_unbox(evaluation->jni, value);
    EVALUATION_THROW(evaluation, "null cannot be unboxed");
    return (struct typed){.type = type};
}

struct typed conversions_box(struct evaluation *evaluation, struct typed value)
{
    if (value.type != 'Z' && !is_number(value.type))
        return value;
    const char *box = signature_of_box(value.type);
    struct typed boxed = typed_as(box, (jvalue){.l = NULL});
    struct call_site site = {.owner = {.type = NAMES_CLASS, .signature = box},
                             .name = "valueOf",
                             .arguments = &value,
                             .count = 1};
    if (!evaluation->only_types)
        boxed.value = calls_method(evaluation, site).value;
    return boxed;
}

static struct typed cast_to_reference(struct evaluation *evaluation, struct typed value,
                                      const char *type)
{
    struct typed object = conversions_box(evaluation, value), result = typed_as(type, object.value);
    if (object.value.l && !classes_is_instance(evaluation, object.value.l, type)) {
        object.signature = NULL;
        EVALUATION_THROW(evaluation, "%s cannot be cast to %s",
                         signature_name(conversions_type_of(evaluation, object)),
                         signature_name(type));
        result.value.l = NULL;
    }
    result.is_constant = value.is_constant && !strcmp(type, STRING_TYPE);
    result.place = object.place;
    return result;
}

static struct typed fail_to_convert(struct evaluation *evaluation, struct typed value,
                                    const char *type)
{
    if (value.type == NAMES_CLASS)
        return evaluation_fail(evaluation, "%s is a class, and has no value",
                               signature_name(value.signature));
    return evaluation_fail(evaluation, "%s cannot be converted to %s",
                           signature_name(conversions_type_of(evaluation, value)),
                           signature_name(type));
}

// `(long) object` wants a Long, unless the object's static type is that of another box.
struct typed conversions_cast(struct evaluation *evaluation, struct typed value, const char *type)
{
    if (value.type == 'V' || value.type == NAMES_CLASS)
        return fail_to_convert(evaluation, value, type);
    if (is_reference(*type))
        return cast_to_reference(evaluation, value, type);
    if (is_reference(value.type) && !signature_unboxed(conversions_type_of(evaluation, value)))
        value = cast_to_reference(evaluation, value, signature_of_box(*type));
    value = conversions_unbox(evaluation, value);
    if (value.type != *type && !(is_number(value.type) && is_number(*type)))
        return fail_to_convert(evaluation, value, type);
    return operators_convert(value, *type);
}

static bool is_primitive(char type)
{
    return type == 'Z' || is_number(type);
}

bool conversions_can_pass(struct evaluation *evaluation, const char *argument,
                          const char *parameter, bool may_box)
{
    if (!*argument || *argument == 'V' || *argument == NAMES_CLASS)
        return false;
    if (is_primitive(*argument) != is_primitive(*parameter) && !may_box)
        return false;
    if (is_primitive(*parameter))
        return conversions_can_widen(
            (char)(is_primitive(*argument) ? *argument : signature_unboxed(argument)), *parameter);
    return classes_is_subtype(
        evaluation, is_primitive(*argument) ? signature_of_box(*argument) : argument, parameter);
}

// An object is checked by its own class, since JNI checks nothing.
struct typed conversions_assign(struct evaluation *evaluation, struct typed value, const char *type)
{
    char primitive = (char)(is_primitive(*type) ? *type : signature_unboxed(type));
    if (value.is_constant && conversions_can_widen(value.type, 'I') &&
        conversions_is_narrow_constant(operators_convert(value, 'I'), primitive))
        value = operators_convert(value, primitive);
    if (is_primitive(*type))
        value = conversions_unbox(evaluation, value);
    if (is_primitive(*type) && !conversions_can_widen(value.type, *type))
        return fail_to_convert(evaluation, value, type);
    return conversions_cast(evaluation, value, type);
}
