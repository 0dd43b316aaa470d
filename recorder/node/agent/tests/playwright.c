// Follows Playwright Test. A worker tells its parent as each test begins and ends, and a retry runs
// in a new worker.
#include "recorder/node/agent/tests/tests.h"

// The first title is the file's. A test's id tells apart projects and repeats.
static void on_begin(struct probed_call call)
{
    v8_handle info = call_argument(call, 0), titles = js_get(info, "titlePath");
    OWNED_TEXT(name);
    OWNED_TEXT(file);
    OWNED_TEXT(id);
    for (uint32_t i = 1; i < js_length(titles); i++)
        text_add_title(&name, js_item(titles, i));
    text_add_value(&file, js_get(info, "file"));
    text_add_value(&id, js_get(info, "testId"));
    test_start(test_of_object(info),
               (struct test_start){.name = name.data,
                                   .file = file.data,
                                   .line = js_integer(js_get(info, "line")),
                                   .variant = id.data,
                                   .is_retry = js_integer(js_get(info, "retry")) > 0});
}

static void on_error(struct probed_call call)
{
    test_error(test_of_object(call_receiver(call)), call_argument(call, 0), NULL);
}

// The runner counts one that was interrupted as skipped.
static void on_end(struct probed_call call)
{
    v8_handle info = call_argument(call, 0), status = js_get(info, "status");
    struct known_test *test = test_of_object(info);
    if (js_equals(status, "skipped") || js_equals(status, "interrupted")) {
        test_end(test, MARK_SKIP);
    } else if (js_is_same_text(status, js_get(info, "expectedStatus"))) {
        test_end(test, MARK_PASS);
    } else {
        if (!test->has_error && js_equals(status, "passed"))
            test_error(test, NULL, "the test was expected to fail, but passed");
        else if (!test->has_error)
            test_error(test, js_item(js_get(info, "errors"), 0), NULL);
        test_end(test, MARK_FAIL);
    }
}

static void on_unhandled(struct probed_call call)
{
    if (!js_is_object(js_get(call_receiver(call), "_currentTest")))
        tests_note_error(NULL, NULL, call_argument(call, 0), NULL);
}

static void add_titles(struct text *name, v8_handle node)
{
    v8_handle parent = js_get(node, "parent");
    if (js_equals(js_get(parent, "_type"), "describe"))
        add_titles(name, parent);
    text_add_title(name, js_get(node, "title"));
}

static void skip_in_parent(v8_handle test)
{
    OWNED_TEXT(name);
    OWNED_TEXT(file);
    OWNED_TEXT(id);
    add_titles(&name, test);
    text_add_value(&file, js_get(test, "location.file"));
    text_add_value(&id, js_get(test, "id"));
    test_skip(test_of_object(test),
              (struct test_start){.name = name.data,
                                  .file = file.data,
                                  .line = js_integer(js_get(test, "location.line")),
                                  .variant = id.data});
}

// The parent starts no worker for tests that are all skipped.
static void on_job(struct probed_call call)
{
    v8_handle runner = call_receiver(call);
    v8_handle tests = js_get(runner, "job.tests") ?: js_get(runner, "_job.tests");
    JS_EACH (test, tests)
        if (!js_equals(js_get(test, "expectedStatus"), "skipped"))
            return;
    JS_EACH (test, tests)
        skip_in_parent(test);
}

// Without errors, it skips what is left of a serial group after a failure.
static void on_left_over(struct probed_call call)
{
    if (!js_length(call_argument(call, 1)))
        skip_in_parent(call_argument(call, 0));
}

#define WORKER "/playwright/lib/worker/"

const struct probe playwright_probes[] = {
    {WORKER, "buildTestBeginPayload", on_begin},
    {WORKER, "buildTestEndPayload", on_end},
    {WORKER, "_failWithError", on_error},
    {WORKER, "unhandledError", on_unhandled},
    {"/playwright/lib/runner/", "skipWholeJob", on_job},
    {"/playwright/lib/runner/", "_failTestWithErrors", on_left_over},
    {0},
};
