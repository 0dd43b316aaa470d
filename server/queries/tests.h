// A run's tests as people name them and read of them.
#pragma once

#include "replayer/node/search/cursor.h"
#include "replayer/run/tests.h"

#include <jansson.h>

// Tests that have all three in common, as under several projects, count as one.
struct test_identity {
    const char *name, *file;
    int line;
};

// test_names.c: finds the one test, or failed hook, that `wanted` means. That is its whole name,
// its own title or any part, perhaps after its file and " > "; or else its file and line. If
// several fit as well, it is the only one of them that failed. The texts point into the log or the
// failures.
bool test_choose(const struct run *run, const struct test_log *log, const char *wanted,
                 struct test_identity *chosen, struct error *error);

bool test_is(const struct test *test, struct test_identity identity);
bool failure_is_of(const struct failure *failure, struct test_identity identity);

// The path from the folder that the run started in, or the whole path if it is not below that.
const char *short_path(const struct run *run, const char *path);

// tests.c: where an attempt starts or ends.
void test_point(const struct run *run, const struct test_attempt *attempt, bool is_end,
                char point[POINT_SIZE]);

// Of all its attempts. It is below 0 if that is not known.
double test_duration_ms(const struct test_log *log, const struct test *test);

// {name, file, line, status, attempts, durationMs, process, start, end}
json_t *test_json(const struct run *run, const struct test_log *log, const struct test *test);
