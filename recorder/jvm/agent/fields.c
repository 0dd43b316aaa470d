// Reads fields by name, and through them collections and throwables.
#include "recorder/jvm/agent/objects.h"

#include <classfile_constants.h>

enum { LONGEST_TEXT = 4000, MOST_ELEMENTS = 1 << 16, MOST_WRAPPERS = 8 };

// JNI's own search would throw where it finds nothing, and that runs Java code.
static jfieldID find_field(JNIEnv *jni, jclass class, const char *name, char wanted)
{
    for (; class; class = JNI(GetSuperclass, class)) {
        char type = 0;
        jint modifiers = 0;
        jfieldID field = own_field(class, name, &type);
        if (!field)
            continue;
        JVMTI(GetFieldModifiers, class, field, &modifiers);
        bool fits = wanted == 'L' ? is_reference(type) : type == wanted;
        return fits && !(modifiers & JVM_ACC_STATIC) ? field : NULL;
    }
    return NULL;
}

jvalue field_read(JNIEnv *jni, jobject object, const char *name, char type,
                  struct field_cache *cache)
{
    if (!object)
        return (jvalue){.j = 0};
    jclass class = JNI(GetObjectClass, object);
    struct cached_field *entry = NULL;
    for (int i = 0; i < FIELD_CACHE_SIZE && !entry; i++)
        if (cache->entries[i].class && JNI(IsSameObject, cache->entries[i].class, class))
            entry = &cache->entries[i];
    if (!entry) {
        entry = &cache->entries[cache->next++ % FIELD_CACHE_SIZE];
        if (entry->class)
            JNI(DeleteWeakGlobalRef, entry->class);
        *entry = (struct cached_field){.class = JNI(NewWeakGlobalRef, class),
                                       .id = find_field(jni, class, name, type)};
    }
    return entry->id ? read_field(jni, class, object, entry->id, type) : (jvalue){.j = 0};
}

char *text_or_null(JNIEnv *jni, jobject string)
{
    return is_string(jni, string) ? string_text(jni, string, LONGEST_TEXT) : NULL;
}

bool inherits_from(JNIEnv *jni, jobject object, const char *signature)
{
    jclass class = object ? JNI(GetObjectClass, object) : NULL;
    while (class && !is_class(class, signature))
        class = JNI(GetSuperclass, class);
    return class;
}

struct elements {
    jobject *items;
    size_t count;
};

// It leaves room for the NULL at the end.
static void add_element(struct elements *list, jobject element)
{
    if (!element)
        return;
    list->items = realloc(list->items, (list->count + 2) * sizeof(jobject));
    if (!list->items)
        abort();
    list->items[list->count++] = element;
}

// Gives the array or collection in which this one keeps its elements, or NULL.
static jobject backing_of(JNIEnv *jni, jobject collection)
{
    return OBJECT_FIELD(collection, "elementData")            // ArrayList
               ?: OBJECT_FIELD(collection, "c")               // unmodifiable or synchronized
                      ?: OBJECT_FIELD(collection, "elements") // List.of()
                             ?: OBJECT_FIELD(collection, "a") // Arrays.asList()
                                    ?: OBJECT_FIELD(collection, "map"); // LinkedHashSet
}

static void add_linked_keys(JNIEnv *jni, struct elements *list, jobject map)
{
    jobject entry = OBJECT_FIELD(map, "head");
    for (int i = 0; entry && i < MOST_ELEMENTS; i++, entry = OBJECT_FIELD(entry, "after"))
        add_element(list, OBJECT_FIELD(entry, "key"));
}

// List.of() puts a plain Object in the place of a second element that it lacks.
static void add_few(JNIEnv *jni, struct elements *list, jobject collection)
{
    add_element(list, OBJECT_FIELD(collection, "element") ?: OBJECT_FIELD(collection, "e0"));
    jobject second = OBJECT_FIELD(collection, "e1");
    if (second && !is_class(JNI(GetObjectClass, second), "Ljava/lang/Object;"))
        add_element(list, second);
}

jobject *elements_of(JNIEnv *jni, jobject collection)
{
    struct elements list = {.items = malloc(sizeof(jobject))};
    if (!list.items)
        abort();
    for (int i = 0; i < MOST_WRAPPERS; i++) {
        jobject backing = backing_of(jni, collection);
        if (!backing)
            break;
        collection = backing;
    }
    if (collection && is_reference(element_type(jni, collection))) {
        jsize length = JNI(GetArrayLength, collection);
        for (jsize i = 0; i < length && i < MOST_ELEMENTS; i++)
            add_element(&list, JNI(GetObjectArrayElement, collection, i));
    } else {
        add_linked_keys(jni, &list, collection);
        add_few(jni, &list, collection);
    }
    list.items[list.count] = NULL;
    return list.items;
}

// HotSpot builds a NullPointerException's message only when it is asked for it.
static char *null_pointer_message(JNIEnv *jni, jthrowable throwable)
{
    typedef jstring describer(JNIEnv *, jthrowable);
    if (!is_class(JNI(GetObjectClass, throwable), "Ljava/lang/NullPointerException;"))
        return NULL;
    jstring message = HOTSPOT("JVM_GetExtendedNPEMessage", describer)(jni, throwable);
    JNI(ExceptionClear); // in case the heap is full
    return text_or_null(jni, message);
}

// Gives NULL if it has none. JUnit's ComparisonFailure makes its message of three parts.
static char *message_of(JNIEnv *jni, jthrowable throwable)
{
    char *message = TEXT_FIELD(throwable, "detailMessage") ?: null_pointer_message(jni, throwable);
    FREED char *expected = TEXT_FIELD(throwable, "fExpected");
    FREED char *actual = TEXT_FIELD(throwable, "fActual");
    if (!expected && !actual)
        return message;
    char *whole = format("%s%sexpected:<%s> but was:<%s>", message ?: "",
                         message && *message ? " " : "", expected ?: "null", actual ?: "null");
    free(message);
    return whole;
}

// Many libraries start a message with an empty line, and a summary shows only the first.
char *throwable_text(JNIEnv *jni, jthrowable throwable)
{
    FREED char *name = class_name(JNI(GetObjectClass, throwable));
    FREED char *message = message_of(jni, throwable);
    const char *words = message ? message + strspn(message, " \r\n") : "";
    return *words ? format("%s: %s", name, words) : format("%s", name);
}

// A throwable with no cause has itself in that field. InvocationTargetException keeps its cause in
// `target`.
jthrowable throwable_cause(JNIEnv *jni, jthrowable throwable)
{
    jobject cause = OBJECT_FIELD(throwable, "cause") ?: OBJECT_FIELD(throwable, "target");
    bool is_another =
        inherits_from(jni, cause, "Ljava/lang/Throwable;") && !JNI(IsSameObject, cause, throwable);
    return is_another ? cause : NULL;
}

static jclass system_class;
static jfieldID properties_field;

void system_properties_prepare(JNIEnv *jni)
{
    if (system_class)
        return;
    system_class = JNI(NewGlobalRef, JNI(FindClass, "java/lang/System"));
    properties_field = own_field(system_class, "props", &(char){0});
}

// The properties are in a ConcurrentHashMap, whose size is a power of two. `name` must be ASCII.
char *system_property(JNIEnv *jni, const char *name)
{
    jobject properties =
        properties_field ? JNI(GetStaticObjectField, system_class, properties_field) : NULL;
    jobject table = OBJECT_FIELD(OBJECT_FIELD(properties, "map"), "table");
    if (!table)
        return NULL;
    uint32_t hash = 0;
    for (const char *at = name; *at; at++)
        hash = 31 * hash + (uint8_t)*at;
    uint32_t index = (hash ^ hash >> 16) & (uint32_t)(JNI(GetArrayLength, table) - 1);
    jobject node = JNI(GetObjectArrayElement, table, (jsize)index);
    for (node = OBJECT_FIELD(node, "first") ?: node; node; node = OBJECT_FIELD(node, "next")) {
        FREED char *key = TEXT_FIELD(node, "key");
        if (key && !strcmp(key, name))
            return TEXT_FIELD(node, "val");
    }
    return NULL;
}
