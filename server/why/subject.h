// The *subject* is what `why` explains: the value of an expression, or the statement at a flow's
// goal. That is mostly an assertion, and no library of assertions is known by name. Its subject is
// what it was given, and what it compared before it threw.
#pragma once

#include "server/why/links.h"

enum { LONGEST_CALL_CHAIN = 12 };

// A link from the subject, and how far it leads; slice.h says what a distance is.
struct seed {
    struct link link;
    float distance;
};

struct subject {
    enum { SUBJECT_VALUE, SUBJECT_CALL, SUBJECT_THROW, SUBJECT_VERDICT } kind;
    uint32_t operation;
    uint32_t time;             // from this operation on, all that runs is the assertion's own work
    uint32_t error;            // that the call has thrown or made later, or 0
    ARRAY(uint32_t) arguments; // of a call, with those of the calls that it is chained to

    // The argument that the program has computed, and the one that the test has spelled out.
    uint32_t actual, expected;

    // The two values that differed, which may be members of those. Both are 0 if none is known to.
    uint32_t wrong, right;

    ARRAY(struct seed) seeds;
};

// `operation` is 0 if nothing was traced at the goal.
struct subject subject_find(const struct graph *graph);
void subject_free(struct subject *subject);

// It adds nothing if `to` is 0.
void subject_add_seed(struct subject *subject, enum link_kind kind, uint32_t to, float distance);

// Gives the call before this one in a chain such as `expect(a).not.toBe(b)`, or 0.
uint32_t subject_chained_call(const struct graph *graph, uint32_t call);
