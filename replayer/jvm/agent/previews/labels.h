// A *label* shows an object of the JDK that stands for one value, such as a BigDecimal, a time or
// an Optional. It has the text of toString() where that is known, but is made from the fields.
#pragma once

#include "replayer/jvm/agent/previews/shapes.h"

#include <stdio.h>

// Gives false, and writes nothing that counts, if the fields do not tell the value.
typedef bool label_function(JNIEnv *jni, jobject object, FILE *out);

enum label_form {
    LABEL_BARE,   // 12.50
    LABEL_TITLED, // Date 1970-01-01T00:00:00Z
    LABEL_QUOTED, // StringBuilder "ab"
    LABEL_HOLDER, // AtomicInteger {3}; it has `field`, or else `write`
    LABEL_BOX,    // 3; it has `field`
    LABEL_STRING,
};

struct label_writer {
    const char *class;
    enum label_form form;
    label_function *write;
    const char *field;
    const char *title; // or NULL for the name of the class
};

const struct label_writer *label_writer_for(const char *class_name); // or NULL

// A label's text is cut to this many characters at the least, which is more than a preview shows.
enum { LONGEST_LABEL = 1 << 18 };

// Says whether a holder has nothing, and gives the text for that, as in "Optional.empty".
const char *label_of_empty(JNIEnv *jni, jobject holder); // or NULL

// Gives false if the string is NULL.
bool label_write_string(JNIEnv *jni, jstring string, FILE *out);

// numbers.c
label_function label_big_integer, label_big_decimal;

// times.c
const struct label_writer *time_writer_for(const char *class_name); // or NULL
