// Evaluates Java expressions in a frame: literals, variables, fields, elements, operators and
// calls. There are no assignments, casts, lambdas or `new`.
//
// expressions.c parses, literals.c reads literals, and operators.c does the arithmetic. Only
// members.c looks at the frame and at classes.
#pragma once

#include "replayer/jvm/agent/debugger.h"

#include <ctype.h>

// The type of an expression that names a class, such as the `Math` of `Math.PI`.
enum { NAMES_CLASS = 'T' };

struct typed {
    char type; // the first character of its signature, NAMES_CLASS, or 0 for no value
    jvalue value;

    // The value is a literal, or is made of literals. `==` compares such a string by its text, and
    // `?:` may narrow such an int.
    bool is_literal;

    // These say where the value was read from, if that was a field or a variable.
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
    const char *at; // the rest of the text
    bool may_call;

    int skipping;    // while it is not 0, the text is only parsed
    bool only_types; // the value will not be used, so a bad divisor or index is no error
    int nesting;
    bool needs_call; // it failed because `may_call` is false
    char error[256]; // the first error, after which nothing more is evaluated
};

// Evaluates the next expression of a list, and takes the comma after it.
struct typed evaluate_next(struct evaluation *evaluation);

// Evaluates one expression, which must be all that is left of the text.
struct typed evaluate_whole(struct evaluation *evaluation);

// Fails the evaluation unless the value is a boolean.
bool evaluation_truth(struct evaluation *evaluation, struct typed value);

// Sets the error, unless there is one already, and gives no value.
__attribute__((format(printf, 2, 3))) struct typed evaluation_fail(struct evaluation *evaluation,
                                                                   const char *pattern, ...);

static inline bool evaluation_is_idle(const struct evaluation *evaluation)
{
    return evaluation->skipping || *evaluation->error;
}

static inline bool is_name_character(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character == '$' ||
           !isascii(character);
}

// Each takes the literal that comes next. `is_negated` says that a minus stood before the number.
struct typed literals_number(struct evaluation *evaluation, bool is_negated);
struct typed literals_text(struct evaluation *evaluation);

// Gives the primitive in a box such as an Integer, and any other value as it is.
struct typed operators_unbox(JNIEnv *jni, struct typed value);
bool operators_equal_strings(JNIEnv *jni, struct typed first, struct typed second);

// It cannot convert a float or a double to an integer type.
struct typed operators_convert(struct typed number, char type);
struct typed operators_apply(struct evaluation *evaluation, const char *sign, struct typed left,
                             struct typed right);

// Gives the chosen operand of `?:` the type that Java derives from both operands.
struct typed operators_balance(JNIEnv *jni, struct typed chosen, struct typed other);

// Prepares to evaluate the query's text in the query's frame.
struct evaluation members_evaluation_of(JNIEnv *jni, const struct jvm_query *query);

// These give no value if nothing has that name.
struct typed members_find_variable(struct evaluation *evaluation, const char *name);
struct typed members_find_class(struct evaluation *evaluation, const char *name);
struct typed members_find(JNIEnv *jni, struct typed owner, const char *name);

// If `owner` has no value, this calls a method of the frame's own class.
struct typed members_call(struct evaluation *evaluation, struct typed owner, const char *name,
                          const struct typed *arguments, int count);

// The method is static if `object` is NULL.
jvalue members_invoke(JNIEnv *jni, jclass class, jobject object, jmethodID method,
                      const jvalue *arguments);
