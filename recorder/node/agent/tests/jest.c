// Follows jest with its default runner, jest-circus, which dispatches an event for all that it
// does.
#include "recorder/node/agent/tests/tests.h"

#include <string.h>

// Of the test file that this thread runs, or last ran.
static THREAD_LOCAL struct text path, project;

// A test is known by its `asyncError`, since the event that declares it has that object but no test
// yet.
static struct known_test *known(v8_handle test_or_event)
{
    return test_of_object(js_get(test_or_event, "asyncError"));
}

static void add_titles(struct text *name, v8_handle node)
{
    v8_handle parent = js_get(node, "parent");
    if (!js_is_object(parent))
        return;
    add_titles(name, parent);
    text_add_title(name, js_get(node, "name"));
}

static void start(v8_handle test)
{
    OWNED_TEXT(name);
    if (known(test)->is_running)
        return;
    add_titles(&name, test);
    test_start(known(test),
               (struct test_start){.name = name.data, .file = path.data, .variant = project.data});
}

// An error may come with another, which was made where its test or hook was declared.
static v8_handle first_of(v8_handle errors)
{
    return js_length(errors) ? js_item(errors, 0) : errors;
}

// It is called as the test is done, and again when handlers have added the errors of snapshots and
// of `expect.assertions`.
static void end(v8_handle test)
{
    struct known_test *own = known(test);
    v8_handle errors = js_get(test, "errors");
    uint32_t seen = own->is_running ? 0 : (uint32_t)own->runners_count;
    own->runners_count = (int)js_length(errors);
    for (uint32_t i = seen; i < js_length(errors); i++)
        test_error(own, first_of(js_item(errors, i)), NULL);
    if (js_length(errors) > seen || own->is_running)
        test_end(own, own->has_error ? MARK_FAIL : MARK_PASS);
}

static void note_after_all(v8_handle event)
{
    OWNED_TEXT(name);
    add_titles(&name, js_get(event, "describeBlock"));
    text_add(&name, name.size ? " > afterAll" : "afterAll");
    tests_note_error(name.data, path.data, js_get(event, "error"), NULL);
}

static void on_dispatch(struct probed_call call)
{
    char name[sizeof "hook_failure" + 1];
    v8_handle event = call_argument(call, 0);
    js_copy(js_get(event, "name"), name, sizeof name);
    if (!strcmp(name, "add_test"))
        known(event)->declaration = test_declared_here(path.data);
    else if (!strcmp(name, "test_start"))
        start(js_get(event, "test"));
    else if (!strcmp(name, "test_skip") || !strcmp(name, "test_todo"))
        test_end(known(js_get(event, "test")), MARK_SKIP);
    else if (!strcmp(name, "test_done"))
        end(js_get(event, "test"));
    else if (!strcmp(name, "hook_failure") && js_equals(js_get(event, "hook.type"), "afterAll"))
        note_after_all(event);
}

static void on_test_result(struct probed_call call)
{
    v8_handle test = call_argument(call, 0);
    if (js_equals(js_get(test, "status"), "done") && js_length(js_get(test, "errors")))
        end(test);
}

// The pairs among these are the errors of `afterAll` hooks.
static void on_run_result(struct probed_call call)
{
    JS_EACH (error, call_argument(call, 1))
        if (!js_length(error))
            tests_note_error(NULL, path.data, error, NULL);
}

// Up to jest 30.1, concurrent tests begin before any other, and long before their events.
static void on_concurrent_tests(struct probed_call call)
{
    if (js_equals(js_get(call_argument(call, 0), "mode"), "skip"))
        return;
    JS_EACH (child, js_get(call_argument(call, 0), "children"))
        if (js_is_true(js_get(child, "concurrent")))
            start(child);
}

static void on_run_file(struct probed_call call)
{
    text_free(&path);
    text_free(&project);
    text_add_value(&path, call_argument(call, 0));
    text_add_value(&project, js_get(call_argument(call, 2), "displayName.name"));
    text_add(&project, " ");
    text_add_value(&project, call_argument(call, 0));
}

// A worker sends its parent the error of a file that could not run.
static void on_worker_error(struct probed_call call)
{
    if (path.data)
        tests_note_error(path.data, path.data, call_argument(call, 0), NULL);
}

static void on_file_failure(struct probed_call call)
{
    OWNED_TEXT(file);
    text_add_value(&file, call_argument(call, 0));
    tests_note_error(file.data, file.data, call_argument(call, 1), NULL);
}

#define CIRCUS "/jest-circus/build/"

const struct probe jest_probes[] = {
    {CIRCUS, "dispatch", on_dispatch},
    {CIRCUS, "dispatchSync", on_dispatch},
    {CIRCUS, "makeSingleTestResult", on_test_result},
    {CIRCUS, "makeRunResult", on_run_result},
    {CIRCUS, "collectConcurrentTests", on_concurrent_tests},
    {"/jest-runner/build/", "runTestInternal", on_run_file},
    {"/jest-worker/build/", "reportError", on_worker_error},
    {"/@jest/test-result/build/", "buildFailureTestResult", on_file_failure},
    {0},
};
