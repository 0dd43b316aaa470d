// Writes what a value holds as one line of text, or as JSON, in the forms that Node's values have.
// It only reads fields, so no Java code runs, and the replay can go on afterwards.
#pragma once

#include "recorder/jvm/agent/objects.h"

enum detail {
    DETAIL_BRIEF,
    DETAIL_LINE, // as deep as fits in a few lines of a terminal
    DETAIL_FULL,
    DETAIL_JSON,
};

// The text is to be freed, and is never empty.
char *preview_value(JNIEnv *jni, char type, jvalue value, enum detail detail);
