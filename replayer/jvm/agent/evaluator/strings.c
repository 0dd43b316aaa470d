// Makes, joins and compares strings, in UTF-16.
#include "replayer/jvm/agent/evaluator/evaluator.h"

struct units {
    jchar *items; // to be freed
    jsize count;
};

static void append(JNIEnv *jni, struct units *units, jstring string)
{
    jsize length = JNI(GetStringLength, string);
    units->items = realloc(units->items, ((size_t)units->count + length + 1) * sizeof(jchar));
    if (!units->items)
        abort();
    JNI(GetStringRegion, string, 0, length, units->items + units->count);
    units->count += length;
}

bool strings_are_equal(JNIEnv *jni, jobject first, jobject second)
{
    if (!is_string(jni, first) || !is_string(jni, second))
        return false;
    jsize length = JNI(GetStringLength, first);
    if (JNI(GetStringLength, second) != length)
        return false;
    struct units both = {0};
    append(jni, &both, first);
    append(jni, &both, second);
    bool are_equal = !memcmp(both.items, both.items + length, (size_t)length * sizeof(jchar));
    free(both.items);
    return are_equal;
}

static struct typed new_string(struct evaluation *evaluation, const jchar *units, jsize count)
{
    JNIEnv *jni = evaluation->jni;
    jstring string = JNI(NewString, units, count);
    if (string)
        return typed_as(STRING_TYPE, (jvalue){.l = string});
    JNI(ExceptionClear);
    return evaluation_fail(evaluation, "the heap has no room for that string");
}

// The program could notice that a string has been interned.
struct typed strings_constant(struct evaluation *evaluation, const jchar *units, jsize count)
{
    typedef jstring interner(JNIEnv *, jstring);
    struct typed string = new_string(evaluation, units, count);
    if (string.type && evaluation->may_call)
        string.value.l = HOTSPOT("JVM_InternString", interner)(evaluation->jni, string.value.l);
    string.is_constant = true;
    return string;
}

static jstring call_value_of(struct evaluation *evaluation, struct typed value)
{
    struct call_site site = {.owner = {.type = NAMES_CLASS, .signature = STRING_TYPE},
                             .name = "valueOf",
                             .arguments = &value,
                             .count = 1};
    value.signature = OBJECT_TYPE; // a char[] has an overload of its own
    return calls_method(evaluation, site).value.l;
}

// Gives NULL for null. Before JDK 19 a real may get more digits than it needs, so only a short one
// is written without asking the JDK.
static jstring text_of(struct evaluation *evaluation, struct typed value)
{
    enum { LONGEST_SURE_REAL = 7 };
    JNIEnv *jni = evaluation->jni;
    value = operators_unbox(jni, value);
    if (value.type == 'C')
        return new_string(evaluation, &value.value.c, 1).value.l;
    if (is_reference(value.type) && (!value.value.l || is_string(jni, value.value.l)))
        return value.value.l;
    if (is_reference(value.type))
        return evaluation->only_types ? NULL : call_value_of(evaluation, value);
    FREED char *text = preview(jni, value.type, value.value);
    if (strchr("FD", value.type) && !evaluation->only_types &&
        (strlen(text) > LONGEST_SURE_REAL || strchr(text, 'E')))
        return call_value_of(evaluation, value);
    return JNI(NewStringUTF, text);
}

struct typed strings_join(struct evaluation *evaluation, struct typed left, struct typed right)
{
    JNIEnv *jni = evaluation->jni;
    if (strchr("VT", left.type) || strchr("VT", right.type))
        return evaluation_fail(evaluation, "+ takes two values");
    struct units units = {0};
    append(jni, &units, text_of(evaluation, left) ?: JNI(NewStringUTF, "null"));
    append(jni, &units, text_of(evaluation, right) ?: JNI(NewStringUTF, "null"));
    struct typed joined = left.is_constant && right.is_constant
                              ? strings_constant(evaluation, units.items, units.count)
                              : new_string(evaluation, units.items, units.count);
    free(units.items);
    return joined;
}
