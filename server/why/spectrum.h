// A *spectrum* counts the failing and the passing tests that ran each line. A line that mostly the
// failing ones ran is suspect, which is known as spectrum-based fault localisation.
//
// It takes a replay, which runs on a thread of its own between spectrum_start() and
// spectrum_wait().
#pragma once

#include "server/queries/query.h"

struct spectrum;

struct line_counts {
    int failed, passed;
    bool ran_outside;      // any test
    bool begins_statement; // only such a line has counts
};

// It counts the tests of the goal's process. Those long after the goal are left out, so that an
// early failure is not explained at the cost of the whole run. It gives NULL if there are too few.
struct spectrum *spectrum_start(const struct query_request *request, struct point goal);

// NULL is fine for all of these. The first waits as long again as it has been since the start, and
// 15 s more. It gives false if the counting was cut short then.
bool spectrum_wait(struct spectrum *spectrum);
void spectrum_free(struct spectrum *spectrum);
struct line_counts spectrum_totals(const struct spectrum *spectrum);
struct line_counts spectrum_counts(const struct spectrum *spectrum, const char *url, int line);
