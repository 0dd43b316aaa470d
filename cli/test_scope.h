// The test that a command is kept to with --test, and the test that each of its answers belongs to.
#pragma once

#include "cli/command.h"
#include "replayer/run/test_lookup.h"
#include "server/queries/tests.h"

struct test_scope {
    struct reader *reader;
    struct test_log log;
    struct test_lookup *lookup;  // NULL if only a replay could tell the tests, and none was needed
    struct test_identity chosen; // its name is NULL without --test
};

enum test_need {
    TESTS_IF_RECORDED,
    TESTS_UNLESS_FAILURE, // of that name, which the first release may have stored
    TESTS_ALWAYS,
};

// `wanted` may be NULL. It dies if that names no single test. The scope must not be moved.
void test_scope_open(struct test_scope *scope, struct reader *reader, const char *wanted,
                     enum test_need need);
void test_scope_close(struct test_scope *scope);

// The last attempt at the chosen test. It dies if that is only a hook's failure.
const struct test_attempt *test_scope_attempt(const struct test_scope *scope);

// The only process that the chosen test can have run code in, or 0.
int test_scope_process(const struct test_scope *scope);

// Gives the name of the test at a point, or NULL. False if that is outside the scope.
bool test_scope_takes(const struct test_scope *scope, const char *point, uint64_t attempt,
                      const char **name);

// Prints `,"test":` and the name or null, unless the tests are not known.
void test_scope_print_json(const struct test_scope *scope, const char *name);

// Prints the name in brackets, unless there is none or the user has chosen it.
void test_scope_print_text(const struct test_scope *scope, const char *name);
