// A *sign* is something about a visit that makes its line more or less likely to be at fault.
#pragma once

#include "server/why/slice.h"

enum sign {
    // A visit has one of these, for what its operation does.
    SIGN_ARITHMETIC,
    SIGN_JOINS_TEXT,
    SIGN_COMPARES,
    SIGN_BRANCHES,
    SIGN_BUILT_IN,
    SIGN_NUMBER,  // it is a literal one
    SIGN_LITERAL, // of another type
    SIGN_MAKES,
    SIGN_ARGUMENT, // a call passes the value on
    SIGN_CALLS,
    SIGN_WRITES,
    SIGN_READS,
    SIGN_COPIES,
    SIGN_IN_LIBRARY,
    SIGN_TRIVIAL, // such as naming a function or a module

    // These are about the condition that it is part of.
    SIGN_LOOP,
    SIGN_GUARD,         // it only did not leave early
    SIGN_PRESENCE,      // it asks only whether there is a value, or of what type
    SIGN_UNREACHED_ARM, // no test has run the arm that it skipped
    SIGN_THROWING_ARM,

    SIGN_GUESS,
    SIGN_LOOSE,
    SIGN_CHANGES_OBJECT,
    SIGN_FIRST_NAN,
    SIGN_PASSES_NAN,
    SIGN_ERROR_CLASS,
    SIGN_REPEATED, // the test has run it several times
    SIGN_COMMON,   // nearly all passing tests have run it
    SIGN_TEST_FILE,
    SIGN_TEST_BODY,
    SIGNS,
};

typedef uint64_t sign_set;

_Static_assert(SIGNS <= 64, "a set has a bit for each sign");

#define SIGN(name) ((sign_set)1 << SIGN_##name)

// Gives the signs that the flow shows by itself. 0 means that the source has nothing for the visit.
sign_set signs_of_visit(const struct graph *graph, const struct visit *visit);
sign_set signs_of_condition(const struct graph *graph, uint32_t branch);

// Gives the product of the signs' weights.
float signs_weigh(sign_set signs);
