// Java's expressions, in a frame: literals, variables, fields, elements, operators and calls. There
// are no assignments, casts, lambdas or `new`.
#pragma once

#include "replayer/jvm/agent/debugger.h"

// The type is a signature's first character, one of these, or 0 for no value.
enum { NAMES_CLASS = 'T' };

struct typed {
    char type;
    jvalue value;
    bool is_literal; // a string that is taken for the same as any with its text

    // Where it was read from, if that was a field or a variable.
    jclass class;
    jobject owner;
    jfieldID field;
    const jvmtiLocalVariableEntry *local;
};

struct evaluation {
    JNIEnv *jni;
    jthread thread;
    int depth;
    jvmtiFrameInfo frame;
    const char *at; // what is left of the text
    bool may_call;

    int skipping, nesting;
    bool needs_call;
    char error[256]; // the first; after it nothing more is done
};

// expressions.c
struct evaluation evaluation_of(JNIEnv *jni, const struct jvm_query *query);
struct typed evaluate_next(struct evaluation *evaluation);  // of a list, and takes its comma
struct typed evaluate_whole(struct evaluation *evaluation); // with nothing after it
bool evaluation_truth(struct evaluation *evaluation, struct typed value);

static inline bool evaluation_is_idle(const struct evaluation *evaluation)
{
    return evaluation->skipping || *evaluation->error;
}

__attribute__((format(printf, 2, 3))) struct typed evaluation_fail(struct evaluation *evaluation,
                                                                   const char *pattern, ...);

// operators.c
struct typed operators_unbox(JNIEnv *jni, struct typed value); // it opens a box
bool operators_equal_strings(JNIEnv *jni, struct typed first, struct typed second);
struct typed operators_convert(struct typed number, char type);
struct typed operators_apply(struct evaluation *evaluation, const char *sign, struct typed left,
                             struct typed right);

// members.c. The first three give no value if there is none of that name.
struct typed members_find_variable(struct evaluation *evaluation, const char *name);
struct typed members_find_class(struct evaluation *evaluation, const char *name);
struct typed members_find(JNIEnv *jni, struct typed owner, const char *name);

// Without an owner, it is a method of the frame's own class.
struct typed members_call(struct evaluation *evaluation, struct typed owner, const char *name,
                          const struct typed *arguments, int count);

// It is static if `object` is NULL.
jvalue members_invoke(JNIEnv *jni, jclass class, jobject object, jmethodID method,
                      const jvalue *arguments);
