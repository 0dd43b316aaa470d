// Follows ava. A file's tests have different titles and run side by side. A test and its hooks are
// each a *runnable*, and share one context.
#include "recorder/node/agent/tests/tests.h"

static THREAD_LOCAL struct text path; // of this thread's test file

static void on_title(struct probed_call call)
{
    test_of_text(call_argument(call, 0))->declaration = test_declared_here(NULL);
}

static void start(v8_handle title)
{
    OWNED_TEXT(name);
    text_add_value(&name, title);
    test_start(test_of_text(title),
               (struct test_start){.name = name.data, .file = path.data, .variant = path.data});
}

static void skip_tasks(v8_handle runner, const char *list)
{
    bool only_exclusive = js_is_true(js_get(runner, "runOnlyExclusive"));
    JS_EACH (task, js_get(runner, list)) {
        v8_handle metadata = js_get(task, "metadata"), selected = js_get(metadata, "selected");
        if ((js_is_true(js_get(metadata, "skipped")) || js_is_true(js_get(metadata, "todo"))) &&
            (!selected || js_is_true(selected)) &&
            (!only_exclusive || js_is_true(js_get(metadata, "exclusive")))) {
            start(js_get(task, "title"));
            test_end(test_of_text(js_get(task, "title")), MARK_SKIP);
        }
    }
}

static void on_start(struct probed_call call)
{
    text_free(&path);
    text_add_value(&path, js_get(call_receiver(call), "file"));
    skip_tasks(call_receiver(call), "tasks.serial");
    skip_tasks(call_receiver(call), "tasks.concurrent");
    skip_tasks(call_receiver(call), "tasks.todo");
}

static void on_run_test(struct probed_call call)
{
    js_set_hidden(call_argument(call, 1), "reprise title", js_get(call_argument(call, 0), "title"));
}

// Gives NULL for a hook of the whole file, and for an attempt that `t.try` makes.
static v8_handle title_of(v8_handle runnable)
{
    return js_is_true(js_get(runnable, "metadata.inline"))
               ? NULL
               : js_get_hidden(js_get(runnable, "contextRef"), "reprise title");
}

static void on_run(struct probed_call call)
{
    v8_handle title = title_of(call_argument(call, 0));
    if (title && !test_of_text(title)->attempt)
        start(title);
    else if (title)
        test_resume(test_of_text(title));
}

// An assertion has no message unless the user gave one, but it has details.
static void describe_assertion(struct text *message, v8_handle error)
{
    v8_handle details = js_get(error, "formattedDetails") ?: js_get(error, "values");
    text_add_value(message, js_get(error, "assertion"));
    text_add(message, " failed");
    if (js_is_true(js_get(error, "message"))) {
        text_add(message, ": ");
        text_add_value(message, js_get(error, "message"));
    }
    JS_EACH (detail, details) {
        text_add(message, "\n");
        text_add_value(message, js_get(detail, "label"));
        text_add(message, "\n");
        text_add_error(message, js_get(detail, "formatted"));
    }
}

static bool is_after_test(v8_handle runnable)
{
    return js_is_true(js_get(runnable, "isHook")) &&
           !js_equals(js_get(runnable, "metadata.type"), "beforeEach");
}

// What a test threw is wrapped. The error of a hook that comes after a test stands by itself.
static void on_error(struct probed_call call)
{
    v8_handle runnable = call_receiver(call), error = call_argument(call, 0);
    if (js_is_true(js_get(runnable, "assertError")))
        return;
    OWNED_TEXT(message);
    if (js_is_true(js_get(error, "assertion")))
        describe_assertion(&message, error);
    else if (js_equals(js_get(error, "name"), "AssertionError"))
        error = js_get(error, "cause") ?: js_get(error, "savedError") ?: error;
    if (title_of(runnable) && !is_after_test(runnable)) {
        test_error(test_of_text(title_of(runnable)), error, message.data);
    } else if (js_is_true(js_get(runnable, "isHook"))) {
        OWNED_TEXT(name);
        text_add_value(&name, js_get(runnable, "title"));
        tests_note_error(name.data, path.data, error, message.data);
    }
}

// A hook that comes after the test moves its end.
static void on_complete(struct probed_call call)
{
    v8_handle runnable = call_argument(call, 0), title = title_of(runnable);
    if (!title)
        return;
    struct known_test *test = test_of_text(title);
    bool is_hook = js_is_true(js_get(runnable, "isHook"));
    if (!is_hook && js_is_true(js_get(runnable, "metadata.failing"))) {
        if (!test->has_error)
            test_error(test, NULL, "the test was expected to fail, but passed");
        else
            test->has_error = false;
    }
    if (!is_hook || is_after_test(runnable) || test->has_error)
        test_end(test, test->has_error ? MARK_FAIL : MARK_PASS);
}

// The worker's messages have copies of the errors that belong to no test.
static void on_send(struct probed_call call)
{
    v8_handle message = call_argument(call, 0), type = js_get(message, "type");
    if (js_equals(type, "uncaught-exception") || js_equals(type, "unhandled-rejection"))
        tests_note_error(NULL, path.data,
                         js_get(message, "err.originalError") ?: js_get(message, "err"), NULL);
}

#define RUNNER "/ava/lib/runner."

const struct probe ava_probes[] = {
    {RUNNER, "registerUniqueTitle", on_title},
    {RUNNER, "start", on_start},
    {RUNNER, "runTest", on_run_test},
    {RUNNER, "runSingle", on_run},
    {RUNNER, "onRunComplete", on_complete},
    {"/ava/lib/test.", "saveFirstError", on_error},
    {"/ava/lib/worker/channel.", "send", on_send},
    {0},
};
