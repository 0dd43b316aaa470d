// Finds the test that a user means by a name.
#pragma once

#include "base/error.h"
#include "replayer/run/tests.h"

// Tests that have all three in common, as under several projects, count as one.
struct test_identity {
    const char *name, *file;
    int line;
};

// Finds the one test, or failed hook, that `wanted` means. That is its whole name, its own title or
// any part, perhaps after its file and " > "; or else its file and line. If several fit equally
// well, it is the only one of them that failed. The texts point into the log or the failures.
bool test_name_choose(const struct run *run, const struct test_log *log, const char *wanted,
                      struct test_identity *chosen, struct error *error);

bool test_name_is_of(struct test_identity identity, const struct test *test);
bool test_name_has_failure(struct test_identity identity, const struct failure *failure);
