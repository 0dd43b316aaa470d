// Follows vitest. Its files, groups and tests are *tasks*, and a worker tells its parent of each
// change to a task's result.
#include "recorder/node/agent/tests/detached_maps.h"
#include "recorder/node/agent/tests/tests.h"

#include <string.h>

static bool is_test(v8_handle task)
{
    return js_is_object(task) && !js_get(task, "tasks");
}

static bool is_file(v8_handle task)
{
    return js_get(task, "filepath");
}

static void add_titles(struct text *name, v8_handle task)
{
    if (!js_is_object(task) || is_file(task))
        return;
    add_titles(name, js_get(task, "suite"));
    text_add_title(name, js_get(task, "name"));
}

static void add_path(struct text *path, v8_handle task)
{
    text_add_value(path, js_get(task, is_file(task) ? "filepath" : "file.filepath"));
}

static void on_declare(struct probed_call call)
{
    OWNED_TEXT(path);
    add_path(&path, call_argument(call, 0));
    test_of_object(call_argument(call, 0))->declaration = test_declared_here(path.data);
}

// A task's id tells apart the projects that run the same file.
static void start(v8_handle task)
{
    OWNED_TEXT(name);
    OWNED_TEXT(path);
    OWNED_TEXT(id);
    add_titles(&name, task);
    add_path(&path, task);
    text_add_value(&id, js_get(task, "id"));
    test_of_object(task)->runners_count = js_integer(js_get(task, "result.retryCount"));
    test_start(test_of_object(task),
               (struct test_start){.name = name.data, .file = path.data, .variant = id.data});
}

// The result has copies of the errors. They serve where the runner was not seen to take the error
// itself, and the last is this attempt's.
static void fail(v8_handle task)
{
    struct known_test *test = test_of_object(task);
    v8_handle errors = js_get(task, "result.errors");
    if (!test->has_error && js_length(errors))
        test_error(test, js_item(errors, js_length(errors) - 1), NULL);
    test_end(test, MARK_FAIL);
}

static void update_test(v8_handle task, const char *state)
{
    struct known_test *test = test_of_object(task);
    if (!strcmp(state, "run") && test->is_running) {
        if (js_integer(js_get(task, "result.retryCount")) == test->runners_count)
            return;
        fail(task);
    }
    if (!strcmp(state, "run") || !test->attempt)
        start(task);
    if (!strcmp(state, "fail"))
        fail(task);
    else if (strcmp(state, "run") != 0)
        test_end(test, !strcmp(state, "pass") ? MARK_PASS : MARK_SKIP);
}

static void note_group_error(v8_handle group, v8_handle error)
{
    OWNED_TEXT(name);
    OWNED_TEXT(path);
    add_titles(&name, group);
    if (!name.size)
        text_add_value(&name, js_get(group, "name"));
    add_path(&path, group);
    test_of_object(group)->has_error = true;
    tests_note_error(name.data, path.data, error, NULL);
}

// The runner says nothing of the tests in a group that is skipped.
static void skip_the_rest(v8_handle group)
{
    JS_EACH (task, js_get(group, "tasks")) {
        if (!is_test(task))
            skip_the_rest(task);
        else if (!test_of_object(task)->attempt)
            update_test(task, "skip");
    }
}

static void update_group(v8_handle group, const char *state)
{
    v8_handle errors = js_get(group, "result.errors");
    if (!strcmp(state, "fail") && js_length(errors) && !test_of_object(group)->has_error)
        note_group_error(group, js_item(errors, 0));
    if (strcmp(state, "run") != 0)
        skip_the_rest(group);
}

// From vitest 3 on, the name of an event comes before the task.
static void on_update(struct probed_call call)
{
    char state[sizeof "queued"];
    v8_handle task = call_argument(call, js_is_object(call_argument(call, 0)) ? 0 : 1);
    v8_handle result = js_get(task, "result");
    if (!js_get(task, "id") || !js_get(task, "mode"))
        return;
    js_copy(js_get(result, "state"), state, sizeof state);
    if (!strcmp(state, "run"))
        js_set_hidden(result, "reprise task", task);
    if (is_test(task))
        update_test(task, state);
    else
        update_group(task, state);
}

static void note_error(v8_handle task, v8_handle error)
{
    if (js_equals(js_get(error, "code"), "VITEST_PENDING") ||
        js_equals(js_get(error, "name"), "TestRunAbortError"))
        return;
    if (is_test(task))
        test_error(test_of_object(task), error, NULL);
    else if (task)
        note_group_error(task, error);
}

static void on_fail(struct probed_call call)
{
    v8_handle task = js_get_hidden(call_argument(call, 0), "reprise task");
    v8_handle errors = call_argument(call, 1);
    if (!js_length(errors))
        note_error(task, errors);
    JS_EACH (error, errors)
        note_error(task, error);
}

static void on_soft_assertion(struct probed_call call)
{
    note_error(call_argument(call, 0), call_argument(call, 1));
}

// An uncaught error counts unless the program has a listener of its own. Then it is not sent.
static void on_uncaught(struct probed_call call)
{
    if (!js_get(call_receiver(call), "errorsSet"))
        tests_hold_error(call_argument(call, 0));
}

static void on_sending(struct probed_call call)
{
    tests_confirm_error(call_argument(call, 0));
}

static void on_module(struct probed_call call)
{
    v8_handle module = call_argument(call, 2);
    detached_map_note(js_get(module, "id"), js_get(module, "meta.sourceMap"));
}

// The runner is in @vitest/runner up to vitest 4, and then in vitest itself.
#define PACKAGES "/@vitest/"
#define BUNDLE "/vitest/dist/"

const struct probe vitest_probes[] = {
    {PACKAGES, "createTestContext", on_declare},
    {BUNDLE, "createTestContext", on_declare},
    {PACKAGES, "updateTask", on_update},
    {BUNDLE, "updateTask", on_update},
    {PACKAGES, "failTask", on_fail},
    {BUNDLE, "failTask", on_fail},
    {PACKAGES, "handleTestError", on_soft_assertion},
    {BUNDLE, "handleTestError", on_soft_assertion},
    {BUNDLE, "catchError", on_uncaught},
    {PACKAGES, "processError", on_sending},
    {PACKAGES, "serializeValue", on_sending},
    {BUNDLE, "serializeValue", on_sending},
    {BUNDLE, "runInlinedModule", on_module},
    {0},
};
