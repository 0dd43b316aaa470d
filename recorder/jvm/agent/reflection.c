// HotSpot lists a class's methods by the addresses of their names, which differ in a replay. So the
// order goes on the tape. Both modes load the classes that the methods mention, or catch, in order
// of name.
#include "recorder/jvm/agent/jvm.h"
#include "recorder/jvm/agent/own_heap.h"

#include <classfile_constants.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct member {
    jobject object;
    size_t key;  // its offset among the keys
    jsize place; // in HotSpot's list
};

struct shape {
    const char *class;
    jfieldID name, parameters, result; // a constructor has only the second
};

static void add_type(JNIEnv *jni, FILE *key, jclass type)
{
    char *signature;
    if (JVMTI(GetClassSignature, type, &signature, NULL) == JVMTI_ERROR_NONE) {
        fputs(signature, key);
        JVMTI(Deallocate, (void *)signature);
    }
    JNI(DeleteLocalRef, type);
}

// It reads fields, since asking JNI for a method's id would initialise its class.
static void add_key(JNIEnv *jni, FILE *key, const struct shape *shape, jobject member)
{
    if (shape->name) {
        jstring name = JNI(GetObjectField, member, shape->name);
        const char *letters = JNI(GetStringUTFChars, name, NULL);
        fprintf(key, "%s ", letters);
        JNI(ReleaseStringUTFChars, name, letters);
        JNI(DeleteLocalRef, name);
    }
    jobjectArray parameters = JNI(GetObjectField, member, shape->parameters);
    for (jsize i = 0, count = JNI(GetArrayLength, parameters); i < count; i++)
        add_type(jni, key, JNI(GetObjectArrayElement, parameters, i));
    JNI(DeleteLocalRef, parameters);
    fputc(' ', key);
    if (shape->result)
        add_type(jni, key, JNI(GetObjectField, member, shape->result));
    fputc('\0', key);
}

static int compare_members(const void *left, const void *right, void *keys)
{
    const struct member *one = left, *other = right;
    return strcmp((char *)keys + one->key, (char *)keys + other->key);
}

static void sort_members(JNIEnv *jni, const struct shape *shape, struct member *members,
                         jsize count)
{
    char *keys;
    size_t size;
    FILE *out = open_memstream(&keys, &size);
    if (!out)
        abort();
    for (jsize i = 0; i < count; i++) {
        members[i].key = (size_t)ftell(out);
        add_key(jni, out, shape, members[i].object);
    }
    fclose(out);
    qsort_r(members, (size_t)count, sizeof *members, compare_members, keys);
    free(keys);
}

// The tape has each member's place, in order of key. Before it did, both modes sorted them.
static void put_in_places(JNIEnv *jni, jobjectArray array, const struct member *members,
                          jsize count)
{
    bool is_on_tape = tape_has_rules(RULES_WITH_METHOD_ORDER);
    if (is_on_tape)
        tape_begin(EVENT_METHOD_ORDER);
    jsize *places = calloc((size_t)count, sizeof *places);
    if (!places)
        abort();
    for (jsize i = 0; i < count; i++)
        places[i] = is_on_tape ? (jsize)tape_size((size_t)members[i].place, (size_t)count - 1) : i;
    if (is_on_tape)
        tape_end();
    for (jsize i = 0; replaying && i < count; i++)
        JNI(SetObjectArrayElement, array, places[i], members[i].object);
    free(places);
}

static jobjectArray ordered(JNIEnv *jni, jobjectArray array, struct shape *shape, bool named)
{
    USE_OWN_HEAP;
    jsize count = array && is_java_thread_on_tape() ? JNI(GetArrayLength, array) : 0;
    struct member *members = count > 1 ? calloc((size_t)count, sizeof *members) : NULL;
    if (!members)
        return array;
    if (!shape->parameters) {
        jclass class = JNI(FindClass, shape->class);
        shape->name = named ? JNI(GetFieldID, class, "name", "Ljava/lang/String;") : NULL;
        shape->result = named ? JNI(GetFieldID, class, "returnType", "Ljava/lang/Class;") : NULL;
        shape->parameters = JNI(GetFieldID, class, "parameterTypes", "[Ljava/lang/Class;");
    }
    for (jsize i = 0; i < count; i++) {
        members[i].object = JNI(GetObjectArrayElement, array, i);
        members[i].place = i;
    }
    sort_members(jni, shape, members, count);
    put_in_places(jni, array, members, count);
    free(members);
    return array;
}

// What HotSpot offers its verifier, which works on a class that is not linked yet.
typedef jint method_number(JNIEnv *, jclass, jint);
typedef const char *method_text(JNIEnv *, jclass, jint);
typedef void method_constants(JNIEnv *, jclass, jint, unsigned short *);
typedef jclass class_finder(JNIEnv *, const char *, jboolean, jclass);

// Each name ends with a semicolon.
static void list_mentions(JNIEnv *jni, jclass class, jint method, FILE *names)
{
    const char *at = HOTSPOT("JVM_GetMethodIxSignatureUTF", method_text)(jni, class, method);
    for (; (at = strchr(at, 'L')); at = strchr(at, ';'))
        fwrite(at + 1, 1, strcspn(at, ";"), names);
    jint count = HOTSPOT("JVM_GetMethodIxExceptionsCount", method_number)(jni, class, method);
    unsigned short *constants = calloc((size_t)count + 1, sizeof *constants);
    if (!constants)
        abort();
    HOTSPOT("JVM_GetMethodIxExceptionIndexes", method_constants)(jni, class, method, constants);
    for (jint i = 0; i < count; i++)
        fprintf(names, "%s;",
                HOTSPOT("JVM_GetCPClassNameUTF", method_text)(jni, class, constants[i]));
    free(constants);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void load_class(JNIEnv *jni, jclass user, const char *name)
{
    bool was_apart = own_heap_pause();
    JNI(DeleteLocalRef, HOTSPOT("JVM_FindClassFromClass", class_finder)(jni, name, false, user));
    if (was_apart)
        own_heap_enter();
}

// Loads the classes that `text` names, each ended by a semicolon, and frees `text`. Unless
// `goes_on` is set, it stops at the first error, and leaves that pending.
static void load_in_order(JNIEnv *jni, jclass class, char *text, size_t size, bool goes_on)
{
    char **names = calloc(size / 2 + 1, sizeof *names);
    size_t count = 0;
    if (!names)
        abort();
    for (char *rest = text; rest && *rest;)
        names[count++] = strsep(&rest, ";");
    qsort(names, count, sizeof *names, compare_names);
    for (size_t i = 0; i < count && !JNI(ExceptionCheck); i++) {
        if (!i || strcmp(names[i], names[i - 1]) != 0)
            load_class(jni, class, names[i]);
        if (goes_on)
            JNI(ExceptionClear);
    }
    free(names);
    free(text);
}

// The boot loader is no Java code, so the program cannot tell what that loads.
static bool loads_on_tape(jclass class)
{
    jobject loader = NULL;
    jboolean is_array = false;
    JVMTI(IsArrayClass, class, &is_array);
    return is_java_thread_on_tape() && !is_array && !JVMTI(GetClassLoader, class, &loader) &&
           loader;
}

// False if an error is pending, as it would be after HotSpot's own attempt.
static bool load_mentioned(JNIEnv *jni, jclass class, bool public_only, bool constructors)
{
    if (!loads_on_tape(class))
        return true;
    USE_OWN_HEAP;
    char *text;
    size_t size;
    FILE *list = open_memstream(&text, &size);
    if (!list)
        abort();
    jint methods = HOTSPOT("JVM_GetClassMethodsCount", method_number)(jni, class, 0);
    for (jint i = 0; i < methods; i++) {
        jint flags = HOTSPOT("JVM_GetMethodIxModifiers", method_number)(jni, class, i);
        bool constructs = (jboolean)HOTSPOT("JVM_IsConstructorIx", method_number)(jni, class, i);
        if (constructs == constructors && (!public_only || (flags & JVM_ACC_PUBLIC)))
            list_mentions(jni, class, i, list);
    }
    fclose(list);
    load_in_order(jni, class, text, size, false);
    return !JNI(ExceptionCheck);
}

struct handler {
    jint start, end, target, type;
};

typedef void method_handler(JNIEnv *, jclass, jint, jint, struct handler *);

// Loads the classes that this one catches. The verifier does that too, but it may be off. Otherwise
// HotSpot would load them as it looks for a handler, and it looks further when a debugger watches
// throws.
void reflection_load_caught_classes(JNIEnv *jni, jclass class)
{
    if (!tape_has_rules(2) || !loads_on_tape(class))
        return;
    char *text;
    size_t size;
    FILE *list = open_memstream(&text, &size);
    if (!list)
        abort();
    jint methods = HOTSPOT("JVM_GetClassMethodsCount", method_number)(jni, class, 0);
    for (jint method = 0; method < methods; method++) {
        jint count =
            HOTSPOT("JVM_GetMethodIxExceptionTableLength", method_number)(jni, class, method);
        for (jint i = 0; i < count; i++) {
            struct handler handler;
            HOTSPOT("JVM_GetMethodIxExceptionTableEntry", method_handler)
            (jni, class, method, i, &handler);
            if (handler.type)
                fprintf(list, "%s;",
                        HOTSPOT("JVM_GetCPClassNameUTF", method_text)(jni, class, handler.type));
        }
    }
    fclose(list);
    load_in_order(jni, class, text, size, true);
}

jobjectArray reflection_declared_methods(JNIEnv *jni, jclass class, jboolean public_only)
{
    static struct shape shape = {.class = "java/lang/reflect/Method"};
    __auto_type real = HOTSPOT("JVM_GetClassDeclaredMethods", reflection_declared_methods);
    return load_mentioned(jni, class, public_only, false)
               ? ordered(jni, real(jni, class, public_only), &shape, true)
               : NULL;
}

jobjectArray reflection_declared_constructors(JNIEnv *jni, jclass class, jboolean public_only)
{
    static struct shape shape = {.class = "java/lang/reflect/Constructor"};
    __auto_type real =
        HOTSPOT("JVM_GetClassDeclaredConstructors", reflection_declared_constructors);
    return load_mentioned(jni, class, public_only, true)
               ? ordered(jni, real(jni, class, public_only), &shape, false)
               : NULL;
}
