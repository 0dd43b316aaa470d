#include "tests/unit/fake_jvm.h"

#include <stdio.h>

enum { MOST_OBJECTS = 256, LONGEST_TEXT = 64 };

// An object stands for its own class too, and a box's only field is `value`.
struct _jobject { // NOLINT(bugprone-reserved-identifier)
    const char *signature;
    jsize length;
    jchar units[LONGEST_TEXT];
    jint numbers[3];
};

jvmtiEnv *jvmti;
int fake_jvm_calls;

static struct _jobject heap[MOST_OBJECTS];
static size_t heap_count;

static struct _jobject boxes[] = {{.signature = "Ljava/lang/Integer;", .numbers = {1000}},
                                  {.signature = "Ljava/lang/Integer;", .numbers = {1000}}};
static struct _jobject ada = {.signature = "Ljava/lang/String;", .length = 3, .units = u"Ada"};
static struct _jobject array = {.signature = "[I", .length = 3, .numbers = {10, 20, 30}};

static const struct {
    const char *name;
    struct typed value;
} variables[] = {
    {"x", {.type = 'I', .value.i = 5}},
    {"zero", {.type = 'I'}},
    {"big", {.type = 'J', .value.j = 1L << 40}},
    {"b", {.type = 'B', .value.b = 7}},
    {"s", {.type = 'S', .value.s = 300}},
    {"c", {.type = 'C', .value.c = 'a'}},
    {"d", {.type = 'D', .value.d = 2.5}},
    {"boxed", {.type = 'L', .value.l = &boxes[0]}},
    {"other", {.type = 'L', .value.l = &boxes[1]}},
    {"name", {.type = 'L', .value.l = &ada}},
    {"nothing", {.type = 'L', .signature = STRING_TYPE}},
    {"numbers", {.type = '[', .value.l = &array}},
};

struct typed scopes_find_variable(struct evaluation *evaluation, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (!strcmp(variables[i].name, name))
            return variables[i].value;
    return (struct typed){0};
}

struct typed scopes_find_this(struct evaluation *evaluation, const char *class)
{
    return (struct typed){0};
}

struct typed scopes_find_super(struct evaluation *evaluation, const char *class)
{
    return (struct typed){0};
}

const char *class_names_find(struct evaluation *evaluation, const char *name)
{
    return strcmp(name, "java.lang.String") ? NULL : STRING_TYPE;
}

const char *class_names_find_member(struct evaluation *evaluation, const char *outer,
                                    const char *name)
{
    return NULL;
}

bool classes_is_subtype(struct evaluation *evaluation, const char *type, const char *supertype)
{
    return !strcmp(type, supertype);
}

bool classes_is_instance(struct evaluation *evaluation, jobject object, const char *type)
{
    return !strcmp(object->signature, type);
}

struct typed classes_literal(struct evaluation *evaluation, const char *type)
{
    return evaluation_fail(evaluation, "the class %s", type);
}

struct typed members_find(struct evaluation *evaluation, struct typed owner, const char *name)
{
    if (!owner.value.l)
        EVALUATION_THROW(evaluation, "null has no %s", name);
    return (struct typed){.type = 'I', .value.i = owner.value.l ? owner.value.l->length : 0};
}

struct typed calls_method(struct evaluation *evaluation, struct call_site site)
{
    if (!strcmp(site.name, "valueOf"))
        return typed_as(boxes->signature, (jvalue){.l = boxes});
    return (struct typed){.type = 'I', .value.i = evaluation->only_types ? 0 : ++fake_jvm_calls};
}

struct typed calls_constructor(struct evaluation *evaluation, struct call_site site)
{
    return evaluation_fail(evaluation, "a new %s of %d", site.name, site.count);
}

struct typed arrays_make(struct evaluation *evaluation, const char *type, const jint *lengths,
                         int count)
{
    return evaluation_fail(evaluation, "a new %s, %d long", type, *lengths);
}

struct typed arrays_of(struct evaluation *evaluation, const char *type,
                       const struct typed *elements, int count)
{
    return arrays_make(evaluation, type, &count, 1);
}

static jstring intern(JNIEnv *jni, jstring string)
{
    return strings_are_equal(jni, string, &ada) ? &ada : string;
}

void *hotspot_function(const char *name)
{
    return strcmp(name, "JVM_InternString") ? NULL : intern;
}

static jstring new_string(JNIEnv *jni, const jchar *units, jsize length)
{
    if (heap_count == MOST_OBJECTS || length > LONGEST_TEXT)
        abort();
    jstring string = &heap[heap_count++];
    *string = (struct _jobject){.signature = ada.signature, .length = length};
    memcpy(string->units, units, (size_t)length * sizeof *units);
    return string;
}

// The tests join only ASCII strings.
static jstring new_string_utf(JNIEnv *jni, const char *text)
{
    jchar units[LONGEST_TEXT];
    jsize length = 0;
    for (; text[length]; length++)
        units[length] = (uint8_t)text[length];
    return new_string(jni, units, length);
}

static void get_units(JNIEnv *jni, jstring string, jsize start, jsize count, jchar *units)
{
    memcpy(units, string->units + start, (size_t)count * sizeof *units);
}

static void get_ints(JNIEnv *jni, jintArray object, jsize start, jsize count, jint *numbers)
{
    memcpy(numbers, object->numbers + start, (size_t)count * sizeof *numbers);
}

static jsize get_length(JNIEnv *jni, jobject object)
{
    return object->length;
}

static jint get_int_field(JNIEnv *jni, jobject box, jfieldID field)
{
    return *box->numbers;
}

static jclass get_class(JNIEnv *jni, jobject object)
{
    return object;
}

static jboolean is_same(JNIEnv *jni, jobject first, jobject second)
{
    return first == second;
}

static jvmtiError deallocate(jvmtiEnv *environment, unsigned char *memory)
{
    free(memory);
    return JVMTI_ERROR_NONE;
}

static jvmtiError get_signature(jvmtiEnv *environment, jclass class, char **signature,
                                char **generic)
{
    *signature = strdup(class->signature);
    return JVMTI_ERROR_NONE;
}

static jvmtiError get_fields(jvmtiEnv *environment, jclass class, jint *count, jfieldID **fields)
{
    *count = !strcmp(class->signature, boxes->signature);
    *fields = allocate(sizeof(jfieldID));
    **fields = (jfieldID) class;
    return JVMTI_ERROR_NONE;
}

static jvmtiError get_field_name(jvmtiEnv *environment, jclass class, jfieldID field, char **name,
                                 char **signature, char **generic)
{
    *name = strdup("value");
    *signature = strdup("I");
    return JVMTI_ERROR_NONE;
}

struct evaluation fake_jvm_evaluation(const char *text)
{
    static const struct JNINativeInterface_ jni_functions = {
        .NewString = new_string,
        .NewStringUTF = new_string_utf,
        .GetStringRegion = get_units,
        .GetStringLength = get_length,
        .GetArrayLength = get_length,
        .GetIntArrayRegion = get_ints,
        .GetIntField = get_int_field,
        .GetObjectClass = get_class,
        .IsSameObject = is_same,
    };
    static const struct jvmtiInterface_1_ jvmti_functions = {
        .Deallocate = deallocate,
        .GetClassSignature = get_signature,
        .GetClassFields = get_fields,
        .GetFieldName = get_field_name,
    };
    static JNIEnv jni = &jni_functions;
    static jvmtiEnv environment = &jvmti_functions;
    jvmti = &environment;
    heap_count = 0;
    fake_jvm_calls = 0;
    return (struct evaluation){.jni = &jni, .at = text, .may_call = true};
}
