// The parts of the evaluator. It parses an expression and evaluates it as it goes, and gives each
// operand both its value and its static type. Section numbers are those of the Java Language
// Specification.
//
// A debugger may go further than javac: it ignores `private`, and where the static types make no
// sense of an expression, it tries the classes of the objects.
#pragma once

#include "replayer/jvm/agent/evaluator/signatures.h"
#include "replayer/jvm/agent/expressions.h"

#include <ctype.h>

enum { MOST_ARGUMENTS = 255 }; // as in a class file

static inline bool evaluation_is_idle(const struct evaluation *evaluation)
{
    return evaluation->skipping || *evaluation->error;
}

static inline bool is_name_character(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character == '$' ||
           !isascii(character);
}

static inline bool is_number(char type)
{
    return type && strchr("BCSIJFD", type);
}

static inline struct typed typed_as(const char *signature, jvalue value)
{
    char type = (char)(*signature == UNION_MARK ? 'L' : *signature);
    return (struct typed){.type = type, .value = value, .signature = signature};
}

// syntax.c reads tokens and types. A name is interned.
char syntax_peek(struct evaluation *evaluation);
bool syntax_accept(struct evaluation *evaluation, char wanted);
bool syntax_accept_word(struct evaluation *evaluation, const char *word);
void syntax_expect(struct evaluation *evaluation, char wanted);
struct typed syntax_unexpected(struct evaluation *evaluation);
const char *syntax_name(struct evaluation *evaluation);
bool syntax_starts_name(struct evaluation *evaluation);
bool syntax_starts_number(struct evaluation *evaluation);
bool syntax_starts_primitive(struct evaluation *evaluation);
bool syntax_descend(struct evaluation *evaluation); // the caller lowers `nesting` again if true

// Each gives a signature, even if it fails. The first takes no brackets, and leaves a diamond as
// `<>`. The last gives a signature for each argument, in one text.
const char *syntax_simple_type(struct evaluation *evaluation);
const char *syntax_dimensions(struct evaluation *evaluation, const char *element);
const char *syntax_type(struct evaluation *evaluation);
const char *syntax_type_arguments(struct evaluation *evaluation);

// expressions.c parses operators, and primaries.c what they work on.
struct typed expressions_parse(struct evaluation *evaluation);
struct typed primaries_parse(struct evaluation *evaluation);

// Says whether Java code may run. If not, it fails the evaluation with "that would VERB NAME".
bool evaluation_may_call(struct evaluation *evaluation, const char *verb, const char *name);

// Fails where Java would throw, unless only types are wanted.
#define EVALUATION_THROW(evaluation, ...)                                                          \
    ((evaluation)->only_types ? (void)0 : (void)evaluation_fail(evaluation, __VA_ARGS__))

// literals.c. `is_negated` says that a minus stood before the number.
struct typed literals_number(struct evaluation *evaluation, bool is_negated);
struct typed literals_text(struct evaluation *evaluation);
void literals_translate_escapes(struct evaluation *evaluation); // of Unicode, in all the text

// operators.c
struct typed operators_apply(struct evaluation *evaluation, const char *sign, struct typed left,
                             struct typed right);
struct typed operators_apply_unary(struct evaluation *evaluation, char sign, struct typed operand);

// Gives the chosen operand of `?:` the type that Java derives from both operands.
struct typed operators_balance(struct evaluation *evaluation, struct typed chosen,
                               struct typed other);

// conversions.c has the conversions of chapter 5.
const char *conversions_type_of(struct evaluation *evaluation, struct typed value);
bool conversions_can_widen(char from, char to);
bool conversions_is_narrow_constant(struct typed number, char type);
struct typed conversions_unbox(struct evaluation *evaluation, struct typed value); // or leave it
struct typed conversions_box(struct evaluation *evaluation, struct typed value);   // likewise
struct typed conversions_cast(struct evaluation *evaluation, struct typed value, const char *type);
struct typed conversions_assign(struct evaluation *evaluation, struct typed value,
                                const char *type);

// Says whether a method with such a parameter takes such an argument.
bool conversions_can_pass(struct evaluation *evaluation, const char *argument,
                          const char *parameter, bool may_box);

// strings.c
struct typed strings_constant(struct evaluation *evaluation, const jchar *units, jsize count);
struct typed strings_join(struct evaluation *evaluation, struct typed left, struct typed right);
bool strings_are_equal(JNIEnv *jni, jobject first, jobject second); // false unless both are strings

// The rest looks at classes, and classes.h has what only these files share.

// scopes.c. These give no value, or NULL, if nothing has that name. A class may be qualified.
struct typed scopes_find_variable(struct evaluation *evaluation, const char *name);
struct typed scopes_find_this(struct evaluation *evaluation, const char *class); // NULL is its own
struct typed scopes_find_super(struct evaluation *evaluation, const char *class);

// class_names.c
const char *class_names_find(struct evaluation *evaluation, const char *name);
const char *class_names_find_member(struct evaluation *evaluation, const char *outer,
                                    const char *name);

// classes.c
bool classes_is_subtype(struct evaluation *evaluation, const char *type, const char *supertype);
bool classes_is_instance(struct evaluation *evaluation, jobject object, const char *type);
struct typed classes_literal(struct evaluation *evaluation, const char *type);

// members.c gives no value if there is no such field.
struct typed members_find(struct evaluation *evaluation, struct typed owner, const char *name);

// calls.c
struct call_site {
    // This is an object, a class, or no value for a simple name. For a constructor it is the outer
    // object, if any is given.
    struct typed owner;
    const char *name;           // or for a constructor the signature of its class
    const char *type_arguments; // or NULL
    const struct typed *arguments;
    int count;
};

struct typed calls_method(struct evaluation *evaluation, struct call_site site);
struct typed calls_constructor(struct evaluation *evaluation, struct call_site site);

// arrays.c. `lengths` are those of the first dimensions of the type.
struct typed arrays_make(struct evaluation *evaluation, const char *type, const jint *lengths,
                         int count);
struct typed arrays_of(struct evaluation *evaluation, const char *type,
                       const struct typed *elements, int count);
