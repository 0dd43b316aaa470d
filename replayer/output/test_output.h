// Finds the lines of output that one attempt at a test has logged, wherever they were printed.
#pragma once

#include "replayer/output/tracker.h"

struct test_output {
    ARRAY(struct line_id) lines; // by their first bytes, in the order of the run
    bool is_guess;               // some may be missing, or be another test's
};

// `start` is the point of the attempt's start, and any other fails with ERROR_INVALID. `found`
// starts zeroed, and its lines are to be freed even after a failure.
bool test_output_find(struct tracker *tracker, struct point start, struct test_output *found,
                      struct error *error);
