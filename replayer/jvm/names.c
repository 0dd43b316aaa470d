// Ids, names and previews of what JVMTI shows.
#include "replayer/jvm/debugger.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_STRING = 200 };

__attribute__((format(printf, 1, 2))) static char *format(const char *pattern, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, pattern);
    if (vasprintf(&text, pattern, arguments) < 0)
        abort();
    va_end(arguments);
    return text;
}

uint64_t class_id(jclass class)
{
    OWNED char *signature = NULL;
    return class && !JVMTI(GetClassSignature, class, &signature, NULL) ? id_of_text(signature, 0)
                                                                       : 0;
}

uint64_t method_id(jmethodID method)
{
    OWNED char *name = NULL, *signature = NULL;
    return JVMTI(GetMethodName, method, &name, &signature, NULL) ? 0
                                                                 : id_of_method(name, signature);
}

// Its upper half is its class's.
uint64_t field_id(jclass class, jfieldID field)
{
    OWNED char *name = NULL;
    return JVMTI(GetFieldName, class, field, &name, NULL, NULL)
               ? 0
               : class_id(class) >> 32 << 32 | (uint32_t)id_of_text(name, 0);
}

uint64_t key_at(JNIEnv *jni, enum key_kind kind, jmethodID method, jlocation index)
{
    jclass class = NULL;
    JVMTI(GetMethodDeclaringClass, method, &class);
    uint64_t key = make_key(kind, class_id(class), method_id(method), index);
    JNI(DeleteLocalRef, class);
    return key;
}

static char *name_of_type(const char *signature)
{
    static const char *const primitives[] = {"Zboolean", "Bbyte", "Cchar",  "Sshort",
                                             "Iint",     "Jlong", "Ffloat", "Ddouble"};
    if (*signature == '[') {
        char *element = name_of_type(signature + 1), *name = format("%s[]", element);
        free(element);
        return name;
    }
    for (size_t i = 0; i < COUNT_OF(primitives); i++)
        if (*signature == *primitives[i])
            return format("%s", primitives[i] + 1);
    char *name = format("%.*s", (int)strcspn(signature + 1, ";"), signature + 1);
    for (char *at = name; (at = strchr(at, '/'));)
        *at = '.';
    return name;
}

char *class_name(jclass class)
{
    OWNED char *signature = NULL;
    return JVMTI(GetClassSignature, class, &signature, NULL) ? format("?")
                                                             : name_of_type(signature);
}

char *function_name(JNIEnv *jni, jmethodID method)
{
    jclass class = NULL;
    OWNED char *name = NULL;
    JVMTI(GetMethodDeclaringClass, method, &class);
    JVMTI(GetMethodName, method, &name, NULL, NULL);
    char *owner = class_name(class), *whole = format("%s.%s", owner, name ? name : "?");
    free(owner);
    JNI(DeleteLocalRef, class);
    return whole;
}

char *source_path(JNIEnv *jni, jmethodID method)
{
    jclass class = NULL;
    OWNED char *file = NULL, *signature = NULL;
    JVMTI(GetMethodDeclaringClass, method, &class);
    bool known = !JVMTI(GetSourceFileName, class, &file) &&
                 !JVMTI(GetClassSignature, class, &signature, NULL);
    JNI(DeleteLocalRef, class);
    const char *slash = known ? strrchr(signature, '/') : NULL;
    return format("%.*s%s", slash ? (int)(slash - signature) : 0, known ? signature + 1 : "",
                  known ? file : "");
}

int line_at(jmethodID method, jlocation index, bool *begins)
{
    jint count = 0;
    OWNED jvmtiLineNumberEntry *lines = NULL;
    jvmtiLineNumberEntry best = {-1, 0};
    JVMTI(GetLineNumberTable, method, &count, &lines);
    for (int i = 0; i < count; i++)
        if (lines[i].start_location <= index && lines[i].start_location > best.start_location)
            best = lines[i];
    if (begins)
        *begins = best.start_location == index;
    return best.line_number;
}

static char *preview_string(JNIEnv *jni, jstring string, const char *quote)
{
    char text[3 * LONGEST_STRING + 1] = "";
    jsize length = JNI(GetStringLength, string);
    JNI(GetStringUTFRegion, string, 0, length < LONGEST_STRING ? length : LONGEST_STRING, text);
    return format("%s%s%s%s", quote, text, length > LONGEST_STRING ? "…" : "", quote);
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

bool is_same_source(const char *a, const char *b)
{
    if (strlen(a) < strlen(b))
        return is_same_source(b, a);
    const char *tail = a + strlen(a) - strlen(b);
    return *b && !strcmp(tail, b) && (tail == a || tail[-1] == '/');
}

// A throwable shows its message, and a constant of an enum its name.
static jstring label_of(JNIEnv *jni, jobject object, jclass class)
{
    char type;
    for (; class; class = JNI(GetSuperclass, class)) {
        uint64_t id = class_id(class);
        const char *field = id == id_of_text("Ljava/lang/Throwable;", 0) ? "detailMessage"
                            : id == id_of_text("Ljava/lang/Enum;", 0)    ? "name"
                                                                         : NULL;
        if (field)
            return JNI(GetObjectField, object, own_field(class, field, &type));
    }
    return NULL;
}

static char *preview_object(JNIEnv *jni, jobject object)
{
    jclass class = JNI(GetObjectClass, object);
    char *name = class_name(class), *text, type = 0;
    jfieldID boxed = strncmp(name, "java.lang.", strlen("java.lang.")) == 0
                         ? own_field(class, "value", &type)
                         : NULL;
    jstring label = label_of(jni, object, class);
    if (!strcmp(name, "java.lang.String")) {
        text = preview_string(jni, object, "\"");
    } else if (strchr(name, '[')) {
        int element = (int)strcspn(name, "[") + 1;
        text = format("%.*s%d%s", element, name, JNI(GetArrayLength, object), name + element);
    } else if (boxed && type != 'L' && type != '[') {
        text = preview(jni, type, read_field(jni, class, object, boxed, type));
    } else if (label) {
        char *words = preview_string(jni, label, "");
        text = format("%s: %s", name, words);
        free(words);
    } else {
        return name;
    }
    free(name);
    return text;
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
        return format("%.*g", type == 'F' ? 7 : 15, type == 'F' ? value.f : value.d);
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

// A frame that is ticking is shown where its loop goes on.
int frames_of(JNIEnv *jni, jthread thread, jvmtiFrameInfo frames[MOST_FRAMES], int *hidden)
{
    const uint64_t ticks = make_key(KEY_NONE, id_of_text("L" TICKS_CLASS ";", 0), 0, 0) >> 37;
    jint count = 0, size = 0;
    JVMTI(GetStackTrace, thread, 0, MOST_FRAMES, frames, &count);
    for (*hidden = 0;
         *hidden < count && key_at(jni, KEY_NONE, frames[*hidden].method, 0) >> 37 == ticks;)
        ++*hidden;
    memmove(frames, frames + *hidden, (size_t)(count -= *hidden) * sizeof *frames);
    OWNED unsigned char *code = NULL;
    if (*hidden && count && !JVMTI(GetBytecodes, frames->method, &size, &code) &&
        frames->location + 6 <= size)
        frames->location +=
            3 + (int16_t)(code[frames->location + 4] << 8 | code[frames->location + 5]);
    return count;
}

void report_texts(int type, uint64_t a, uint64_t b, const void *head, size_t size, char **texts)
{
    char *bytes;
    size_t total;
    FILE *out = open_memstream(&bytes, &total);
    if (!out)
        abort();
    if (size)
        fwrite(head, 1, size, out);
    for (; *texts; free(*texts++))
        fwrite(*texts, 1, strlen(*texts) + 1, out);
    fclose(out);
    report((enum report)type, a, b, bytes, total);
    free(bytes);
}
