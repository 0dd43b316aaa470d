// Static types, spelt as the signatures of a class file: `I`, `[J` or
// `Ljava/util/List<+Ljava/lang/Number;>;`. Nothing here looks at a class. Each text that is given
// out is interned, and so lasts for ever.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define OBJECT_TYPE "Ljava/lang/Object;"
#define STRING_TYPE "Ljava/lang/String;"
#define NULL_TYPE "Lnull;"

// This and two signatures stand for a value that is of either type, as that of `c ? a : b` is.
enum { UNION_MARK = '|' };

enum { MOST_TYPE_VARIABLES = 32 };

// What type variables stand for. A later one hides an earlier one of the same name.
struct type_variables {
    struct type_variable {
        const char *name;
        const char *type; // may be a wildcard
        bool is_open;     // it is still to be inferred, and `type` is only its bound
    } items[MOST_TYPE_VARIABLES];
    int count;
};

const char *signature_intern(const char *text, size_t size);
__attribute__((format(printf, 1, 2))) const char *signature_format(const char *pattern, ...);

// These take a text that starts with a signature or a type argument.
const char *signature_end(const char *text);
const char *signature_first(const char *text);

const char *signature_erase(const char *type);
const char *signature_name(const char *type); // as it is written in Java, without type arguments
const char *signature_union(const char *first, const char *second);

// Gives the first of the type's arguments, which end at a `>`; or NULL if it has none.
const char *signature_arguments(const char *type);

const char *signature_of_box(char primitive);
char signature_unboxed(const char *type); // or 0 if it is no box

// Adds the type parameters that start the signature of a class or a method, and gives what follows
// them. `arguments` may be NULL. A parameter without an argument stands for its bound.
const char *signature_bind(const char *declaration, const char *arguments,
                           struct type_variables *variables);

struct type_variable *signature_variable(struct type_variables *variables, const char *use);

// Gives the type of a value that is declared as `type`, or NULL if nothing is known of it.
const char *signature_substitute(const char *type, struct type_variables *variables);
