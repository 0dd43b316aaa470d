// Puts together a run's tests from the marks that their runners left.
#pragma once

#include "store/recording.h"

enum test_status {
    TEST_PASSED,
    TEST_FAILED,
    TEST_SKIPPED,
    TEST_FLAKY,      // it passed after an attempt that failed
    TEST_UNFINISHED, // it was cancelled, or the recording stops before its end
};

typedef ARRAY(const struct mark *) mark_pointers;

struct test_attempt {
    const struct mark *start, *end; // the second is NULL if it never ended
    mark_pointers errors;
    size_t test;      // its index
    bool has_company; // it never ended, and nor did an unrelated test of its process
};

struct test {
    const char *name, *file;
    int line;
    enum test_status status;
    bool has_failed;        // in any attempt
    ARRAY(size_t) attempts; // their indexes
};

// Tests and attempts are in the order of the run. If a test starts a process that runs tests of its
// own, those are left out.
struct test_log {
    mark_list marks;
    ARRAY(struct test) tests;
    ARRAY(struct test_attempt) attempts;
    mark_pointers errors; // that belong to no attempt
};

// The log takes over the marks.
struct test_log test_log_make(const struct run *run, mark_list marks);
void test_log_free(struct test_log *log);

const char *test_status_name(enum test_status status);

static inline const struct test_attempt *test_last_attempt(const struct test_log *log,
                                                           const struct test *test)
{
    return &log->attempts.items[test->attempts.items[test->attempts.count - 1]];
}

// Says whether the second mark starts a subtest of the first one's test.
bool test_is_within(const struct mark *outer, const struct mark *inner);

// Says whether the status is that of a signal with which people and runners end a process.
bool status_is_cancelled(int status);
