// Says how suspect the other tests of a run make each visit of a slice.
#pragma once

#include "server/why/inquiry.h"
#include "server/why/signs.h"
#include "server/why/spectrum.h"

// What is known of one line, whichever visit is on it.
struct line_facts {
    bool is_known, is_in_test, is_unreached;
    bool is_read, throws; // by its text
    bool is_continued;    // it is in the middle of a statement
    struct line_counts counts;
    float suspicion; // from 0 to 1, or less than 0 if no failing test is known to have run it
};

// Open it with evidence_gather(), and do not move it.
struct evidence {
    struct inquiry *inquiry;
    const struct spectrum *spectrum; // or NULL
    float highest;                   // of all suspicions; 0 if the tests tell nothing

    // These two are by visit. A visit in the tests' own code has no suspicion.
    float *suspicions;
    sign_set *signs; // those that take more than the flow to see

    struct regex *test_files;
    ARRAY(struct line_facts) lines;
    uint32_t *runs;      // by site: how often the test has run it
    uint32_t test_frame; // or 0
    bool wants_throw;    // the assertion was given a function, perhaps to see it throw
    bool has_other_code; // than the tests' own
};

void evidence_gather(struct evidence *evidence, struct inquiry *inquiry,
                     const struct spectrum *spectrum);
void evidence_free(struct evidence *evidence);

// Says whether the visit is in a file of tests, or in the failing test's own function.
bool evidence_is_test_code(struct evidence *evidence, uint32_t visit);
