// Keeps a query to the test that the user has chosen, and tells which test each item belongs to.
#pragma once

#include "replayer/queries/scope.h"
#include "replayer/run/test_lookup.h"
#include "replayer/timeline/point.h"
#include "server/queries/test_names.h"

struct test_filter {
    struct reader *reader;
    struct test_log log;
    bool borrows_log;            // from the scope's cache
    struct test_lookup *lookup;  // NULL if only a replay could tell the tests, and none was needed
    struct test_identity chosen; // its name is NULL if the user has chosen no test
};

// The first release recorded no marks, so it takes a replay to find the tests in its recordings.
// This says when that is worth doing.
enum test_need {
    TESTS_IF_RECORDED,    // only if the user has chosen a test
    TESTS_UNLESS_FAILURE, // unless a stored failure has the chosen name
    TESTS_ALWAYS,
};

// `wanted` may be NULL, and otherwise must name one test. The filter must not be moved, and is to
// be closed even after a failure.
bool test_filter_open(struct test_filter *filter, const struct query_scope *scope,
                      const char *wanted, enum test_need need, struct error *error);
void test_filter_close(struct test_filter *filter); // a zeroed one is fine

// Gives the last attempt at the chosen test. It fails if the user has chosen a hook's failure.
const struct test_attempt *test_filter_attempt(const struct test_filter *filter,
                                               struct error *error);

// Gives the only process in which the chosen test can have run code, or else EVERY_PROCESS.
bool test_filter_process(const struct test_filter *filter, int *process, struct error *error);

// Gives the events around all attempts at the chosen test in the first process that has any. It
// leaves `until` alone if one never ended, and both if no test is chosen.
void test_filter_range(const struct test_filter *filter, struct point *from, struct point *until);

// Says whether a point passes the filter, and gives the name of the test there, or NULL. `attempt`
// is the one that the running task is known to work for, or 0.
bool test_filter_passes(const struct test_filter *filter, struct point point, uint64_t attempt,
                        const char **name);

// Sets an item's `test` to the name or to null. It is left out if the run's tests are not known.
void test_filter_label(const struct test_filter *filter, json_t *item, const char *name);
