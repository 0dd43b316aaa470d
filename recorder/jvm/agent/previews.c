// Reads values and makes short texts of them, without running any Java code.
#include "recorder/jvm/agent/objects.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_STRING = 200 };

// JNI's own conversion spells each half of a surrogate pair, which is not UTF-8.
char *string_text(JNIEnv *jni, jstring string, int most)
{
    enum { HIGH = 0xd800, LOW = 0xdc00, HALF = 0x3ff };
    jsize length = JNI(GetStringLength, string), count = length < most ? length : most;
    jchar *units = calloc((size_t)count + 1, sizeof *units);
    char *text = malloc(3 * (size_t)count + sizeof "…"), *out = text;
    if (!units || !text)
        abort();
    JNI(GetStringRegion, string, 0, count, units);
    for (const jchar *unit = units; unit < units + count; unit++) {
        uint32_t code = *unit ? *unit : 0xfffd;
        if ((code & ~HALF) == HIGH && (unit[1] & ~HALF) == LOW)
            code = 0x10000 + ((code & HALF) << 10 | (*++unit & HALF));
        int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        *out++ = (char)((more ? 0xff80 >> more : 0) | code >> 6 * more);
        while (more--)
            *out++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    }
    snprintf(out, sizeof "…", "%s", length > count ? "…" : "");
    free(units);
    return text;
}

static char *quoted(char *text)
{
    char *literal = malloc(6 * strlen(text) + sizeof "\"\""), *out = literal;
    if (!literal)
        abort();
    *out++ = '"';
    for (const unsigned char *at = (unsigned char *)text; *at; at++)
        out += *at == '\n' ? sprintf(out, "\\n")
                           : sprintf(out,
                                     *at < ' '                   ? "\\u%04x"
                                     : *at == '"' || *at == '\\' ? "\\%c"
                                                                 : "%c",
                                     *at);
    memcpy(out, "\"", sizeof "\"");
    free(text);
    return literal;
}

// Asking JNI for the field would initialise the class.
jfieldID own_field(jclass class, const char *wanted, char *type)
{
    jint count = 0;
    OWNED jfieldID *fields = NULL;
    JVMTI(GetClassFields, class, &count, &fields);
    for (int i = 0; i < count; i++) {
        OWNED char *name = NULL, *signature = NULL;
        if (!JVMTI(GetFieldName, class, fields[i], &name, &signature, NULL) &&
            !strcmp(name, wanted)) {
            *type = *signature;
            return fields[i];
        }
    }
    return NULL;
}

jvalue read_field(JNIEnv *jni, jclass class, jobject object, jfieldID field, char type)
{
    jvalue value = {.j = 0};
    switch (type) {
#define X(tag, Name, member)                                                                       \
    case tag:                                                                                      \
        value.member = object ? JNI(Get##Name##Field, object, field)                               \
                              : JNI(GetStatic##Name##Field, class, field);                         \
        break;
        EACH_TYPE(X)
    case '[':
        X('L', Object, l)
#undef X
    }
    return value;
}

jvalue read_element(JNIEnv *jni, jarray array, int index, char type)
{
    jvalue value = {.j = 0};
    switch (type) {
#define X(tag, Name, member)                                                                       \
    case tag:                                                                                      \
        JNI(Get##Name##ArrayRegion, array, index, 1, &value.member);                               \
        break;
        EACH_TYPE(X)
#undef X
    default:
        value.l = JNI(GetObjectArrayElement, array, index);
    }
    return value;
}

char element_type(JNIEnv *jni, jobject object)
{
    OWNED char *signature = NULL;
    bool is_array = !JVMTI(GetClassSignature, JNI(GetObjectClass, object), &signature, NULL) &&
                    *signature == '[';
    return (char)(is_array ? signature[1] : 0);
}

bool is_string(JNIEnv *jni, jobject object)
{
    return object && is_class(JNI(GetObjectClass, object), "Ljava/lang/String;");
}

char unbox(JNIEnv *jni, jobject object, jvalue *value)
{
    static const char package[] = "Ljava/lang/";
    OWNED char *signature = NULL;
    jclass class = JNI(GetObjectClass, object);
    char type = 0;
    JVMTI(GetClassSignature, class, &signature, NULL);
    jfieldID field = signature && !strncmp(signature, package, strlen(package))
                         ? own_field(class, "value", &type)
                         : NULL;
    if (!field || is_reference(type))
        return 0;
    *value = read_field(jni, class, object, field, type);
    return type;
}

// A throwable shows its message, and a constant of an enum its name.
static jstring label_of(JNIEnv *jni, jobject object, jclass class)
{
    char type;
    for (; class; class = JNI(GetSuperclass, class)) {
        const char *field = is_class(class, "Ljava/lang/Throwable;") ? "detailMessage"
                            : is_class(class, "Ljava/lang/Enum;")    ? "name"
                                                                     : NULL;
        if (field)
            return JNI(GetObjectField, object, own_field(class, field, &type));
    }
    return NULL;
}

static char *preview_object(JNIEnv *jni, jobject object)
{
    jvalue boxed;
    char type = unbox(jni, object, &boxed);
    if (type)
        return preview(jni, type, boxed);
    if (is_string(jni, object))
        return quoted(string_text(jni, object, LONGEST_STRING));
    jclass class = JNI(GetObjectClass, object);
    char *name = class_name(class), *text;
    jstring label = label_of(jni, object, class);
    if (strchr(name, '[')) {
        int element = (int)strcspn(name, "[") + 1;
        text = format("%.*s%d%s", element, name, JNI(GetArrayLength, object), name + element);
    } else if (label) {
        char *words = string_text(jni, label, LONGEST_STRING);
        text = format("%s: %s", name, words);
        free(words);
    } else {
        return name;
    }
    free(name);
    return text;
}

// As Java does, with the fewest digits that give the same number again.
static char *preview_real(double number, bool is_float)
{
    char text[32];
    if (__builtin_isnan(number) || __builtin_isinf(number))
        return strdup(__builtin_isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity");
    int decimals = 0;
    do
        snprintf(text, sizeof text, "%.*e", ++decimals, number);
    while ((is_float ? strtof(text, NULL) : strtod(text, NULL)) != number && decimals < 16);
    char *mark = strchr(text, 'e');
    int exponent = (int)strtol(mark + 1, NULL, 10);
    if (exponent < -3 || exponent >= 7)
        return format("%.*sE%d", (int)(mark - text), text, exponent);
    decimals -= exponent + (mark[-1] == '0');
    return format("%.*f", decimals > 0 ? decimals : 1, number);
}

char *preview(JNIEnv *jni, char type, jvalue value)
{
    switch (type) {
    case 'V':
        return format("void");
    case 'Z':
        return format("%s", value.z ? "true" : "false");
    case 'C':
        return value.c >= ' ' && value.c <= '~' ? format("'%c'", value.c)
                                                : format("'\\u%04x'", value.c);
    case 'B':
    case 'S':
    case 'I':
        return format("%d", type == 'B' ? value.b : type == 'S' ? value.s : value.i);
    case 'J':
        return format("%" PRId64, (int64_t)value.j);
    case 'F':
    case 'D':
        return preview_real(type == 'F' ? value.f : value.d, type == 'F');
    default:
        return value.l ? preview_object(jni, value.l) : format("null");
    }
}

bool read_local(jthread thread, int depth, int slot, char type, jvalue *value)
{
    *value = (jvalue){.j = 0};
    return !(type == 'J'             ? JVMTI(GetLocalLong, thread, depth, slot, &value->j)
             : type == 'F'           ? JVMTI(GetLocalFloat, thread, depth, slot, &value->f)
             : type == 'D'           ? JVMTI(GetLocalDouble, thread, depth, slot, &value->d)
             : strchr("ZBCSI", type) ? JVMTI(GetLocalInt, thread, depth, slot, &value->i)
                                     : JVMTI(GetLocalObject, thread, depth, slot, &value->l));
}
