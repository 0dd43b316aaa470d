// Writes Java's texts as UTF-8 on one line, with the escapes that Java and JSON share.
#pragma once

#include "recorder/jvm/agent/jvm.h"

#include <stdio.h>

struct text_style {
    int longest;  // in characters; a text that is longer ends in "…"
    char quote;   // which is escaped, as a backslash then is; or 0
    bool is_json; // whose parsers may refuse a NUL, or half of a surrogate pair
};

// None of these writes the quotes around the text.
void text_write_utf8(FILE *out, const char *text, struct text_style style);
void text_write_character(FILE *out, jchar character, struct text_style style);
void text_write_string(JNIEnv *jni, FILE *out, jstring string, struct text_style style);

// Takes a StringBuilder or a StringBuffer.
void text_write_builder(JNIEnv *jni, FILE *out, jobject builder, struct text_style style);
