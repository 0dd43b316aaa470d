// Follows node:test. Its root, its groups, its hooks and the files of `node --test` are all `Test`s
// too.
#include "recorder/node/agent/tests/tests.h"

#include <limits.h>
#include <stdio.h>

NODE_FUNCTION(v8_handle, constructor_name, v8_handle);

// Several test files may declare the same tests from a module that they share. Each runs in a
// process of its own, as its last argument.
static char test_file[PATH_MAX];

// It is copied before anything else runs, since the process's title overwrites the arguments.
__attribute__((constructor(101))) static void note_test_file(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        if (*argv[i] != '-')
            snprintf(test_file, sizeof test_file, "%s", argv[i]);
}

static bool is_of_class(v8_handle object, const char *name)
{
    return js_is_object(object) && js_equals(constructor_name(object), name);
}

static bool is_root(v8_handle test)
{
    return !js_is_object(js_get(test, "parent"));
}

static bool is_test(v8_handle object)
{
    return is_of_class(object, "Test") && !is_root(object);
}

static void add_titles(struct text *name, v8_handle test)
{
    if (is_root(test))
        return;
    add_titles(name, js_get(test, "parent"));
    text_add_title(name, js_get(test, "name"));
}

// A test is declared before its object exists, so it is known by its parent and its number there.
static struct known_test *child_of(v8_handle parent, int number)
{
    return test_of_child(test_of_object(parent), number);
}

static void on_create(struct probed_call call)
{
    v8_handle parent = call_receiver(call);
    child_of(parent, (int)js_length(js_get(parent, "subtests")) + 1)->declaration =
        test_declared_here(NULL);
}

static void start(v8_handle test)
{
    OWNED_TEXT(name);
    OWNED_TEXT(file);
    add_titles(&name, test);
    text_add_value(&file, js_get(test, "loc.file"));
    v8_handle number = js_get(test, NODE_TEST_NUMBER) ?: js_get(test, NODE_TEST_OLD_NUMBER);
    test_of_object(test)->declaration =
        child_of(js_get(test, "parent"), js_integer(number))->declaration;
    test_start(test_of_object(test),
               (struct test_start){.name = name.data,
                                   .file = file.data,
                                   .line = js_integer(js_get(test, "loc.line")),
                                   .variant = test_file});
}

static void on_run(struct probed_call call)
{
    if (is_test(call_receiver(call)))
        start(call_receiver(call));
}

// The runner wraps what the test threw. A failure of its own has only a text for a cause.
static v8_handle unwrapped(v8_handle error)
{
    v8_handle type = js_get(error, "failureType");
    bool wraps = js_equals(js_get(error, "code"), "ERR_TEST_FAILURE") &&
                 (js_is_object(js_get(error, "cause")) || js_equals(type, "testCodeFailure") ||
                  js_equals(type, "hookFailed"));
    return wraps ? js_get(error, "cause") : error;
}

static bool follows_from_another(v8_handle test, v8_handle error)
{
    v8_handle type = js_get(error, "failureType");
    return js_equals(type, "subtestsFailed") ||
           (js_equals(type, "cancelledByParent") && js_is_true(js_get(test, "parent.error")));
}

// Any other hook's error goes on to its test or its group.
static bool is_last_hook(v8_handle object)
{
    return js_equals(js_get(object, "hookType"), "after") && is_root(js_get(object, "parentTest"));
}

static void on_fail(struct probed_call call)
{
    v8_handle test = call_receiver(call), error = call_argument(call, 0);
    if (js_is_true(js_get(test, "error")) || follows_from_another(test, error))
        return;
    if (is_test(test)) {
        if (!test_of_object(test)->attempt)
            start(test);
        test_error(test_of_object(test), unwrapped(error), NULL);
    } else if ((is_of_class(test, "Suite") && !js_is_true(js_get(test, "isTodo"))) ||
               is_last_hook(test)) {
        OWNED_TEXT(name);
        OWNED_TEXT(file);
        add_titles(&name, test);
        text_add_value(&file, js_get(test, "loc.file"));
        tests_note_error(name.data ?: "after", file.data, unwrapped(error), NULL);
    }
}

static enum mark_kind result_of(v8_handle test)
{
    if (js_is_true(js_get(test, "isTodo")))
        return MARK_SKIP;
    if (!js_is_true(js_get(test, "passed")))
        return test_of_object(test)->has_error || !follows_from_another(test, js_get(test, "error"))
                   ? MARK_FAIL
                   : MARK_FAIL_INDIRECTLY;
    return js_is_true(js_get(test, "skipped")) ? MARK_SKIP : MARK_PASS;
}

static bool has_failed_subtest(v8_handle test)
{
    JS_EACH (subtest, js_get(test, "subtests"))
        if (!js_is_true(js_get(subtest, "passed")) && !js_is_true(js_get(subtest, "isTodo")))
            return true;
    return false;
}

// The runner is about to cancel the subtests that are left, and to fail a test for its subtests.
static void on_finish(struct probed_call call)
{
    v8_handle test = call_receiver(call);
    if (!is_test(test) || js_is_true(js_get(test, "filtered")))
        return;
    if (!test_of_object(test)->attempt)
        start(test);
    enum mark_kind result = result_of(test);
    test_end(test_of_object(test),
             result == MARK_PASS && has_failed_subtest(test) ? MARK_FAIL_INDIRECTLY : result);
}

// The listener of uncaught errors says so when one comes after its test has ended.
static void on_diagnostic(struct probed_call call)
{
    v8_handle message = call_argument(call, 0);
    if (is_of_class(call_receiver(call), "Test") && is_root(call_receiver(call)) &&
        (js_starts_with(message, "Error: ") || js_starts_with(message, "Warning: ")))
        tests_note_error(NULL, NULL, call_argument(call_caller(call), 0), NULL);
}

const struct probe node_test_probes[] = {
    {NODE_TEST_SCRIPT, NODE_TEST_CREATE, on_create},
    {NODE_TEST_SCRIPT, NODE_TEST_RUN, on_run},
    {NODE_TEST_SCRIPT, NODE_TEST_FAIL, on_fail},
    {NODE_TEST_SCRIPT, NODE_TEST_FINISH, on_finish},
    {NODE_TEST_SCRIPT, NODE_TEST_DIAGNOSTIC, on_diagnostic},
    {0},
};
