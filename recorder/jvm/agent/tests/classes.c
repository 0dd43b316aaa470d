#include "recorder/jvm/agent/tests/classes.h"

#include <classfile_constants.h>
#include <search.h>

struct known_method {
    char *name;
    jmethodID id;
    int parameters;
};

// All but the first two are filled in when a test first needs them.
struct known_class {
    char *name;
    jweak class;
    char *file;
    struct known_method *methods; // in order of name
    size_t method_count;
};

static void *classes; // a tree, by name

// Both structs start with their name.
static int compare_names(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void forget_methods(struct known_class *known)
{
    for (size_t i = 0; i < known->method_count; i++)
        release(known->methods[i].name);
    free(known->methods);
}

// Of classes with one name, the one that was defined last is the likeliest to be run.
void test_classes_add(JNIEnv *jni, jclass class)
{
    struct known_class *fresh = malloc(sizeof *fresh);
    if (!fresh)
        abort();
    *fresh = (struct known_class){.name = class_name(class), .class = JNI(NewWeakGlobalRef, class)};
    struct known_class **place = tsearch(fresh, &classes, compare_names);
    if (!place)
        abort();
    struct known_class *old = *place;
    if (old == fresh)
        return;
    *place = fresh;
    JNI(DeleteWeakGlobalRef, old->class);
    forget_methods(old);
    free(old->name);
    free(old);
}

static struct known_class *class_named(const char *name)
{
    struct known_class **found = name ? tfind(&name, &classes, compare_names) : NULL;
    return found ? *found : NULL;
}

static const char *file_of(struct known_class *known, jclass class)
{
    if (!known->file)
        known->file = source_path(class);
    return known->file;
}

static void list_methods(struct known_class *known, jclass class)
{
    jint count = 0;
    OWNED jmethodID *ids = NULL;
    if (known->methods || JVMTI(GetClassMethods, class, &count, &ids))
        return;
    known->methods = calloc((size_t)count + 1, sizeof *known->methods);
    if (!known->methods)
        abort();
    for (int i = 0; i < count; i++) {
        struct known_method method = {.id = ids[i]};
        OWNED char *signature = NULL;
        jint modifiers = 0;
        JVMTI(GetMethodModifiers, ids[i], &modifiers);
        if (modifiers & (JVM_ACC_BRIDGE | JVM_ACC_ABSTRACT) ||
            JVMTI(GetMethodName, ids[i], &method.name, &signature, NULL))
            continue;
        for (const char *type = signature + 1; *type != ')'; type = next_type(type))
            method.parameters++;
        known->methods[known->method_count++] = method;
    }
    qsort(known->methods, known->method_count, sizeof *known->methods, compare_names);
}

static jmethodID own_method(const struct known_class *known, const char *name, int parameters)
{
    if (!known->methods)
        return NULL;
    const struct known_method *first = known->methods, *end = first + known->method_count;
    const struct known_method *each =
        bsearch(&name, first, known->method_count, sizeof *first, compare_names);
    while (each && each > first && !strcmp(each[-1].name, name))
        each--;
    for (; each && each < end && !strcmp(each->name, name); each++)
        if (parameters == ANY_PARAMETERS || each->parameters == parameters)
            return each->id;
    return NULL;
}

static int first_line(jmethodID method)
{
    jint count = 0;
    OWNED jvmtiLineNumberEntry *lines = NULL;
    JVMTI(GetLineNumberTable, method, &count, &lines);
    int first = 0;
    for (int i = 0; i < count; i++)
        if (!first || lines[i].line_number < first)
            first = lines[i].line_number;
    return first;
}

static bool find_method(JNIEnv *jni, jclass class, const char *name, int parameters,
                        struct test_location *location)
{
    FREED char *own_name = class ? class_name(class) : NULL;
    struct known_class *known = class_named(own_name);
    if (!known)
        return false;
    list_methods(known, class);
    jmethodID method = own_method(known, name, parameters);
    if (method) {
        *location = (struct test_location){
            .file = file_of(known, class), .line = first_line(method), .method = method};
        return true;
    }
    if (find_method(jni, JNI(GetSuperclass, class), name, parameters, location))
        return true;
    jint count = 0;
    OWNED jclass *interfaces = NULL;
    JVMTI(GetImplementedInterfaces, class, &count, &interfaces);
    for (int i = 0; i < count; i++)
        if (find_method(jni, interfaces[i], name, parameters, location))
            return true;
    return false;
}

struct test_location test_classes_find(JNIEnv *jni, const char *class, const char *method,
                                       int parameters)
{
    struct known_class *known = class_named(class);
    jclass loaded = known ? JNI(NewLocalRef, known->class) : NULL;
    if (!loaded)
        return (struct test_location){0};
    struct test_location location = {.file = file_of(known, loaded)};
    if (method && !find_method(jni, loaded, method, parameters, &location))
        find_method(jni, loaded, method, ANY_PARAMETERS, &location);
    return location;
}
