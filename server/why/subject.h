// The *subject* is what `why` explains: the value of an expression, or the statement at a flow's
// goal. That is mostly an assertion, and no library of assertions is known by name. Its subject is
// what it was given, and what it compared before it threw.
#pragma once

#include "server/why/links.h"

// A link from the subject, and how far it leads; slice.h says what a distance is.
struct seed {
    struct link link;
    float distance;
};

struct subject {
    enum { SUBJECT_VALUE, SUBJECT_CALL, SUBJECT_THROW } kind;
    uint32_t operation;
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

// Adds links to what ran from `first` on, but may have no other tie to the subject: swallowed
// errors, calls that had not finished, and branches that skipped something.
void subject_add_surroundings(struct subject *subject, const struct graph *graph, uint32_t first);
