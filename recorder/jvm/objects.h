// Reads a JVM's classes and objects so that the program cannot tell. Nothing here runs Java code,
// loads a class or asks for an identity hash. Texts are to be freed.
#pragma once

#include "recorder/jvm/jvm.h"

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
