// A *shape* is what a preview needs to know of a class. It is worked out once for each class.
#pragma once

#include "recorder/jvm/agent/objects.h"

struct shape_field {
    char *name;
    jfieldID id;
    char type;
    bool is_jdks; // a class of the JDK declares it
};

struct shape {
    char *name;             // with its package
    const char *short_name; // as a rule, the one that the source gives it
    char element_type;      // or 0 if it is no array
    bool is_jdks, is_throwable;

    // These are not static. The class's own come first, and then those of each ancestor.
    struct shape_field *fields;
    int field_count;

    // Each is that of the nearest ancestor which has one, or NULL.
    const struct collection_reader *collection;
    const struct label_writer *label;

    jweak class;
    struct shape *namesake; // from another class loader
};

const struct shape *shape_of(JNIEnv *jni, jobject object);

// These read a field that a class of the JDK declares, even if a subclass has one of the same name.
// They give 0 or NULL if the object is NULL, or has no such field. The second takes any integer
// type, since releases of the JDK differ in that.
jobject jdk_object(JNIEnv *jni, jobject object, const char *field);
int64_t jdk_integer(JNIEnv *jni, jobject object, const char *field);
const struct shape_field *jdk_field(const struct shape *shape, const char *field); // or NULL

// Reads a static field, if that class of the JDK has been loaded.
jvalue jdk_static(JNIEnv *jni, const char *class_signature, const char *field);

// Gives 0 for NULL.
static inline jsize length_of_array(JNIEnv *jni, jarray array)
{
    return array ? JNI(GetArrayLength, array) : 0;
}

// Adds up the cells over which a LongAdder or a ConcurrentHashMap spreads its count.
int64_t jdk_sum_of_cells(JNIEnv *jni, jobjectArray cells);
