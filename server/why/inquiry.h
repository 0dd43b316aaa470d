// An *inquiry* is one flow with all that `why` has worked out from it. A chain that crosses to
// another process takes one more for each crossing.
#pragma once

#include "server/queries/query.h"
#include "server/why/slice.h"
#include "server/why/source_lines.h"

struct inquiry {
    struct query_request *request; // whose `tests` are open
    struct debugger *debugger;
    struct point goal;
    const struct test *test; // at the goal, or NULL
    const char *expression;  // to follow in place of the statement at the goal, or NULL
    bool is_wait;            // the failure is a wait, which all the rest of the test has not ended
    const char *message;     // of the failure at the goal, or NULL
    uint32_t test_first;     // that test's first operation, or else 1

    struct flow flow;
    struct graph graph;
    struct source_lines lines;
    struct subject subject;
    slice slice;
};

// The caller has set the fields up to `message`, and frees the inquiry even after a failure. It
// must not be moved.
bool inquiry_trace(struct inquiry *inquiry, struct slice_focus focus, struct error *error);
void inquiry_free(struct inquiry *inquiry); // The debugger stays the caller's.

const struct test *inquiry_test_of(const struct inquiry *inquiry, uint32_t operation); // or NULL

// A library's operation counts as being on the line of the user's call. The number may be 0.
uint32_t inquiry_line_number(struct inquiry *inquiry, uint32_t operation);
struct source_line inquiry_line(struct inquiry *inquiry, uint32_t operation);

// Both are to be freed. The first is as "cart.js:12", and the second may be NULL.
char *inquiry_place(struct inquiry *inquiry, uint32_t operation);
char *inquiry_line_text(struct inquiry *inquiry, uint32_t operation);
