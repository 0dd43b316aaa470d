// Finds a test's method by the names that its framework has for it.
#pragma once

#include "recorder/jvm/agent/objects.h"

enum { ANY_PARAMETERS = -1 };

struct test_location {
    const char *file; // from the root of the sources, or NULL; it is never freed
    int line;         // the method's first with code, or 0
    jmethodID method; // or NULL
};

// Call this for each class that a class loader defines.
void test_classes_add(JNIEnv *jni, jclass class);

// The method may be inherited. Where there is none of that name, it gives only the class's file.
// `parameters` is their number, and chooses among overloads.
struct test_location test_classes_find(JNIEnv *jni, const char *class, const char *method,
                                       int parameters);
