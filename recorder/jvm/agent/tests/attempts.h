// Makes marks from what the test frameworks report, and knows which tests are running. An *attempt*
// is one run of one test.
//
// A test is *nested* if its thread is in a test of another run, or was started by one that is still
// running. It then has no marks. Either the outer test is testing it, or it is the same test
// reported again, as when one framework runs inside another.
#pragma once

#include "recorder/jvm/agent/tests/classes.h"

// What a framework says of a test, or of a class or a hook.
struct reported_test {
    jobject run;     // the same object for all the tests that it runs together
    const char *key; // tells it from the others of that run that are under way
    const char *name, *variant;
    const char *class, *method; // where its code is; either may be NULL
    int parameters;             // their number, or ANY_PARAMETERS
    bool has_same_name;         // as a different test that has failed, so this is no retry of that
};

struct attempt {
    uint64_t number;
    uint64_t start_event; // known only in a replay
    int thread;
    struct test_location location;
    enum mark_kind result; // so far

    jweak run;
    char *key, *identity;
    struct attempt *next;
};

// Gives NULL if the test is nested.
struct attempt *attempts_start(JNIEnv *jni, const struct reported_test *test);

// Each gives one that is under way, or NULL. The first looks only at `run` and `key`.
struct attempt *attempts_find(JNIEnv *jni, const struct reported_test *test);
const struct attempt *attempts_on_thread(int thread);

// Call this on a thread that is about to start another.
void attempts_note_thread(int child);

// The number of the last that has started, or 0.
uint64_t attempts_latest(void);

// Makes the attempt fail. An error that only gathers others stands for those.
void attempts_add_error(JNIEnv *jni, struct attempt *attempt, jthrowable error);

// Marks the attempt's result, and frees it. If it failed and `may_repeat` is set, the next test of
// that name in this run counts as a retry. In a later run it always does.
void attempts_end(JNIEnv *jni, struct attempt *attempt, bool may_repeat);

// For a test that never started.
void attempts_skip(JNIEnv *jni, const struct reported_test *test);

// These are for errors outside any test.
void attempts_fail_hook(JNIEnv *jni, const struct reported_test *hook, jthrowable error);
bool attempts_is_hook_error(JNIEnv *jni, jthrowable error); // whether it is the latest of those
void attempts_note_uncaught(JNIEnv *jni, jthrowable error);

// Each agent defines these. The second is called for each mark of an error, and `attempt` may be
// NULL.
uint64_t jvm_present_event(void);
void jvm_error_marked(JNIEnv *jni, jthrowable error, const struct attempt *attempt);
