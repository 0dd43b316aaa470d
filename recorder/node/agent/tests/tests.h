// What the runners' probes have in common: they keep track of tests, and make their marks.
#pragma once

#include "recorder/node/agent/tests/probes.h"
#include "recorder/syscalls/marks.h"

struct declaring_script;

struct test_declaration {
    struct declaring_script *script; // or NULL if it is not known
    int line, column;
};

// A test starts zeroed except for its number, and lasts as long as its thread.
struct known_test {
    uint32_t number;
    struct test_declaration declaration;
    char *name;        // for a runner that does not tell it when the test starts
    uint64_t attempt;  // the latest, or 0
    int runners_count; // a count in that attempt, for the runner's file to use as it likes
    bool is_running;
    bool has_error;      // in that attempt
    uint64_t first_seen; // origins_count() as it started
};

// These give the test that a runner's object stands for, or a text such as an id. None gives NULL:
// all values of a wrong type share one test.
struct known_test *test_of_object(v8_handle object);
struct known_test *test_of_text(v8_handle text);
struct known_test *test_of_child(const struct known_test *parent, int number);

// Gives the location of the call that is declaring a test: the innermost one in `file`, or else in
// any of the user's files. `file` may be NULL.
struct test_declaration test_declared_here(const char *file);

struct test_start {
    const char *name;
    const char *file; // for a test whose declaration is not known; or NULL
    int line;
    const char *variant; // or NULL
    bool is_retry;       // even if this thread has not seen the test before
};

void test_start(struct known_test *test, struct test_start start);
void test_resume(struct known_test *test);

// The error belongs to the test's latest attempt. `error` may be NULL if there is a `message`, and
// it then happened in the call that is under way.
void test_error(struct known_test *test, v8_handle error, const char *message);

// This may be called again, if the test's result changes.
void test_end(struct known_test *test, enum mark_kind result);

// Starts and ends a test that does not run.
void test_skip(struct known_test *test, struct test_start start);

// A failure that belongs to no test. With a name it is a hook's or a file's. Any may be NULL.
void tests_note_error(const char *name, const char *file, v8_handle error, const char *message);

// Some runners decide only later whether an uncaught error counts. The first of these keeps it, and
// the second makes it a failure if that is the one.
void tests_hold_error(v8_handle error);
void tests_confirm_error(v8_handle error);

// Frees all that the thread knows of tests, once its isolate is gone.
void tests_end_thread(void);

// Each agent defines these. A replay that looks for failures counts the errors that are created and
// thrown, and reports where one began, just before its mark. `since` is that count when the test
// started.
uint64_t origins_count(void);
void origins_report(v8_handle error, uint64_t attempt, uint64_t since);
void origins_note_attempt(uint64_t attempt); // that the running task works for
