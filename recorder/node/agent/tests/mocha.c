// Follows mocha. It runs one test at a time, and a test lasts from its `beforeEach` hooks until the
// runner turns to another test or to a group's hooks.
#include "recorder/node/agent/tests/tests.h"

static THREAD_LOCAL v8_handle running; // a global handle of the test, or NULL

static void add_titles(struct text *name, v8_handle runnable)
{
    if (!js_is_object(runnable))
        return;
    add_titles(name, js_get(runnable, "parent"));
    text_add_title(name, js_get(runnable, "title"));
}

// Each retry runs a copy of the test.
static struct known_test *known(v8_handle test)
{
    v8_handle original = js_get(test, "_retriedTest");
    return test_of_object(js_is_object(original) ? original : test);
}

static void on_add(struct probed_call call)
{
    OWNED_TEXT(file);
    text_add_value(&file, js_get(call_argument(call, 0), "file"));
    known(call_argument(call, 0))->declaration = test_declared_here(file.data);
}

static void end_running(void)
{
    if (!running)
        return;
    v8_handle state = js_get(running, "state");
    test_end(known(running), known(running)->has_error    ? MARK_FAIL
                             : js_equals(state, "passed") ? MARK_PASS
                                                          : MARK_SKIP);
    v8_dispose_global(running);
    running = NULL;
}

static void start(v8_handle test)
{
    OWNED_TEXT(name);
    OWNED_TEXT(file);
    end_running();
    add_titles(&name, test);
    text_add_value(&file, js_get(test, "file"));
    running = v8_global(v8_current_isolate(), test);
    test_start(known(test),
               (struct test_start){.name = name.data, .file = file.data, .variant = file.data});
}

static void on_hooks_down(struct probed_call call)
{
    v8_handle test = js_get(call_receiver(call), "test");
    if (js_equals(call_argument(call, 0), "beforeEach") && js_is_object(test))
        start(test);
}

static void on_hooks(struct probed_call call)
{
    v8_handle kind = call_argument(call, 0);
    if (js_equals(kind, "beforeAll") || js_equals(kind, "afterAll"))
        end_running();
}

// Only this has the error of an attempt that is retried, and a thrown value that is no Error.
static void on_test_done(struct probed_call call)
{
    v8_handle error = call_argument(call, 0);
    if (running && js_is_true(error) && !js_is_true(js_get(running, "pending")))
        test_error(known(running), error, NULL);
}

static void on_run_test(struct probed_call call)
{
    probe_function(call_argument(call, 0), on_test_done);
}

static void on_pending_event(struct probed_call call)
{
    v8_handle test = call_argument(call, 0);
    if (js_is_object(test) && !(running && *running == *test)) {
        start(test);
        end_running();
    }
}

// An error in a `beforeEach` hook fails its test, for which the runner then reports no result. The
// error of any other hook belongs to no test.
static void on_fail_event(struct probed_call call)
{
    v8_handle runnable = call_argument(call, 0), error = call_argument(call, 1);
    if (running && js_starts_with(js_get(runnable, "title"), "\"before each\" hook") &&
        js_equals(js_get(runnable, "type"), "hook"))
        runnable = running;
    if (js_equals(js_get(runnable, "type"), "test")) {
        struct known_test *test = known(runnable);
        if (!test->attempt)
            start(runnable);
        if (!test->has_error)
            test_error(test, error, NULL);
        if (!test->is_running)
            test_end(test, MARK_FAIL);
        return;
    }
    OWNED_TEXT(name);
    OWNED_TEXT(file);
    if (js_equals(js_get(runnable, "type"), "hook"))
        add_titles(&name, runnable);
    text_add_value(&file, js_get(runnable, "file"));
    tests_note_error(name.data, file.data, error, NULL);
}

// The first listener of each is the one that counts them for the summary.
static void probe_listener(v8_handle runner, const char *path, probe_handler *handle)
{
    v8_handle listeners = js_get(runner, path);
    probe_function(js_length(listeners) ? js_item(listeners, 0) : listeners, handle);
}

static void on_run_suite(struct probed_call call)
{
    if (!js_is_true(js_get(call_argument(call, 0), "root")))
        return;
    probe_listener(call_receiver(call), "_events.pending", on_pending_event);
    probe_listener(call_receiver(call), "_events.fail", on_fail_event);
}

// An error can come before the first group runs.
static void on_uncaught(struct probed_call call)
{
    probe_listener(call_receiver(call), "_events.fail", on_fail_event);
}

#define RUNNER "/mocha/lib/runner."

const struct probe mocha_probes[] = {
    {"/mocha/lib/suite.", "addTest", on_add},
    {RUNNER, "runSuite", on_run_suite},
    {RUNNER, "hookDown", on_hooks_down},
    {RUNNER, "hook", on_hooks},
    {RUNNER, "runTest", on_run_test},
    {RUNNER, "_uncaught", on_uncaught},
    {0},
};
