// Evaluates Java expressions in a frame, as javac and the JVM would. There are no assignments,
// lambdas or statements. The code is in evaluator/, and evaluator.h there lists its parts.
#pragma once

#include "replayer/jvm/agent/debugger.h"

// The type of an expression that names a class, such as the `Math` of `Math.PI`.
enum { NAMES_CLASS = 'T' };

enum { MOST_BINDINGS = 8 };

// Where a value was read from. It is zeroed for a value that was computed.
struct place {
    enum { PLACE_NONE, PLACE_VARIABLE, PLACE_FIELD, PLACE_ELEMENT } kind;
    jclass class;  // that declares the field
    jobject owner; // the object or the array, or NULL for a static field
    jfieldID field;
    int index;         // of the element, or the variable's slot
    bool may_move;     // a collection may put the value in another place
    bool is_parameter; // the variable has a value from the method's start
};

struct typed {
    char type; // the first character of its signature, NAMES_CLASS, or 0 for no value
    jvalue value;

    // The static type of a reference, as signatures.h spells it. If it is NULL, the object's own
    // class stands for it.
    const char *signature;

    bool is_constant; // by section 15.29 of the language specification
    bool is_super;    // a method of it is called without dispatch

    // javac passes `c ? inferred : null` operand by operand, so it fits no primitive parameter.
    bool is_inferred; // it is the result of a method whose own type variable is its type
    bool has_null_operand;

    struct place place;
};

struct evaluation {
    JNIEnv *jni;
    jthread thread;
    int depth;
    jvmtiFrameInfo frame;
    const char *at; // the rest of the text

    bool may_call;      // or else nothing is done that the program could notice
    bool compares_text; // `==` with a constant string does
    bool wants_place;   // a call such as `list.size()` gives the place that holds its result

    int skipping;   // while it is not 0, the text is only parsed
    int only_types; // while it is not 0, nothing is called or thrown, and only constants are right
    int nesting;

    // The variables that the expression's own patterns have declared.
    struct binding {
        const char *name, *signature;
        char type;
        jvalue value;
    } bindings[MOST_BINDINGS];
    int binding_count;

    bool needs_call; // it failed because `may_call` is false
    char error[256]; // the first error, after which nothing more is evaluated
};

// Prepares to evaluate the query's text in the query's frame.
struct evaluation members_evaluation_of(JNIEnv *jni, const struct jvm_query *query);

// Evaluates the next expression of a list, and takes the comma after it.
struct typed evaluate_next(struct evaluation *evaluation);

// Evaluates one expression, which must be all that is left of the text.
struct typed evaluate_whole(struct evaluation *evaluation);

// Fails the evaluation unless the value is a boolean.
bool evaluation_truth(struct evaluation *evaluation, struct typed value);

// Sets the error, unless there is one already, and gives no value.
__attribute__((format(printf, 2, 3))) struct typed evaluation_fail(struct evaluation *evaluation,
                                                                   const char *pattern, ...);

// Gives the primitive in a box such as an Integer, and any other value as it is.
struct typed operators_unbox(JNIEnv *jni, struct typed value);

// Converts a number as a cast does.
struct typed operators_convert(struct typed number, char type);

// The method is static if `object` is NULL.
jvalue members_invoke(JNIEnv *jni, jclass class, jobject object, jmethodID method,
                      const jvalue *arguments);

// Calls that very method, even if the object's class overrides it.
jvalue members_invoke_nonvirtual(JNIEnv *jni, jclass class, jobject object, jmethodID method,
                                 const jvalue *arguments);
