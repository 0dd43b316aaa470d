// Reads a JVM's classes and objects so that the program cannot tell. Nothing here runs Java code,
// loads a class or asks for an identity hash. Texts are to be freed.
#pragma once

#include "recorder/jvm/agent/jvm.h"

#include <stdlib.h>
#include <string.h>

static inline void release(void *memory)
{
    JVMTI(Deallocate, memory);
}

#define OWNED __attribute__((cleanup(release_owned)))
static inline void release_owned(void *variable)
{
    release(*(void **)variable);
}

// names.c
__attribute__((format(printf, 1, 2))) char *format(const char *pattern, ...);
bool is_class(jclass class, const char *signature);
char *name_of_type(const char *signature);
char *class_name(jclass class);
char *source_path(jclass class);

// In a signature, the type after the one at `type`.
const char *next_type(const char *type);

// previews.c. A type is the first character of its signature.
static inline bool is_reference(char type)
{
    return type == 'L' || type == '[';
}

char *string_text(JNIEnv *jni, jstring string, int most);
char *preview(JNIEnv *jni, char type, jvalue value);
bool read_local(jthread thread, int depth, int slot, char type, jvalue *value);
jfieldID own_field(jclass class, const char *name, char *type);
jvalue read_field(JNIEnv *jni, jclass class, jobject object, jfieldID field,
                  char type); // or static
jvalue read_element(JNIEnv *jni, jarray array, int index, char type);
char element_type(JNIEnv *jni, jobject object); // or 0 if it is no array
bool is_string(JNIEnv *jni, jobject object);
char unbox(JNIEnv *jni, jobject object, jvalue *value); // gives 0 if it is no box

// X(tag, JNI's name, the member of jvalue)
// clang-format off
#define EACH_TYPE(X) \
    X('Z', Boolean, z) X('B', Byte, b) X('C', Char, c) X('S', Short, s) \
    X('I', Int, i) X('J', Long, j) X('F', Float, f) X('D', Double, d)
// clang-format on

// fields.c reads the fields of classes that may not be as expected. Where the object is NULL, or
// has no such field of that type, the value is 0 or NULL.
enum { FIELD_CACHE_SIZE = 4 };

struct field_cache {
    struct cached_field {
        jweak class;
        jfieldID id; // or NULL
    } entries[FIELD_CACHE_SIZE];
    unsigned next;
};

jvalue field_read(JNIEnv *jni, jobject object, const char *name, char type,
                  struct field_cache *cache);

#define FIELD_OF_TYPE(object, name, type)                                                          \
    field_read(jni, object, name, type, ({                                                         \
                   static struct field_cache cache_;                                               \
                   &cache_;                                                                        \
               }))
#define OBJECT_FIELD(object, name) FIELD_OF_TYPE(object, name, 'L').l
#define INT_FIELD(object, name) FIELD_OF_TYPE(object, name, 'I').i
#define BOOLEAN_FIELD(object, name) FIELD_OF_TYPE(object, name, 'Z').z
#define TEXT_FIELD(object, name) text_or_null(jni, OBJECT_FIELD(object, name))

char *text_or_null(JNIEnv *jni, jobject string);
bool inherits_from(JNIEnv *jni, jobject object, const char *signature);

// Lists the elements of an array or of one of the JDK's ordered collections, without nulls. Of a
// map it lists the keys. The list ends with NULL, and the caller frees it.
jobject *elements_of(JNIEnv *jni, jobject collection);

// Gives what Throwable.toString() would, as far as the fields tell.
char *throwable_text(JNIEnv *jni, jthrowable throwable);
jthrowable throwable_cause(JNIEnv *jni, jthrowable throwable); // or NULL

// Call the first on a thread that has no Java frames, since finding a class could otherwise run a
// class loader. After that, the second gives a system property, or NULL.
void system_properties_prepare(JNIEnv *jni);
char *system_property(JNIEnv *jni, const char *name);

#define FREED __attribute__((cleanup(free_variable)))
static inline void free_variable(void *variable)
{
    free(*(void **)variable);
}
