// Follows cucumber. A test is a *pickle*: a scenario, or one example of an outline. A thread runs
// one at a time.
#include "recorder/node/agent/tests/tests.h"

static THREAD_LOCAL struct known_test *running; // or NULL

// Before cucumber 12 a pickle has no location, but only the ids of the nodes that it came from.
static int find_line(v8_handle node, v8_handle id)
{
    static const char *const lists[] = {"children", "examples", "tableBody"};
    node = js_get(node, "scenario") ?: js_get(node, "rule") ?: node;
    if (js_is_same_text(js_get(node, "id"), id))
        return js_integer(js_get(node, "location.line"));
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        JS_EACH (child, js_get(node, lists[i])) {
            int line = find_line(child, id);
            if (line)
                return line;
        }
    }
    return 0;
}

static void on_attempt(struct probed_call call)
{
    v8_handle pickle = js_get(call_receiver(call), "pickle"), ids = js_get(pickle, "astNodeIds");
    v8_handle feature = js_get(call_receiver(call), "gherkinDocument.feature");
    OWNED_TEXT(name);
    OWNED_TEXT(file);
    text_add_title(&name, js_get(feature, "name"));
    text_add_title(&name, js_get(pickle, "name"));
    text_add(&file, js_starts_with(js_get(pickle, "uri"), "/") ? "" : "./");
    text_add_value(&file, js_get(pickle, "uri"));
    int line = js_integer(js_get(pickle, "location.line"))
                   ?: find_line(feature, js_item(ids, js_length(ids) - 1));
    running = test_of_object(call_receiver(call));
    test_start(running, (struct test_start){.name = name.data, .file = file.data, .line = line});
}

static void on_error(struct probed_call call)
{
    if (running)
        test_error(running, call_argument(call, 0), NULL);
}

// The runner asks this after each step, and once more when all have their results.
static void on_worst_result(struct probed_call call)
{
    v8_handle results = js_get(call_receiver(call), "testStepResults");
    if (!running ||
        js_length(results) < js_length(js_get(call_receiver(call), "testCase.testSteps")))
        return;
    enum mark_kind result = running->has_error ? MARK_FAIL : MARK_PASS;
    JS_EACH (step, results) {
        v8_handle status = js_get(step, "status");
        bool is_undefined = js_equals(status, "UNDEFINED");
        if (result == MARK_FAIL || js_equals(status, "PASSED"))
            continue;
        if (!is_undefined && !js_equals(status, "AMBIGUOUS") && !js_equals(status, "FAILED")) {
            result = MARK_SKIP;
            continue;
        }
        OWNED_TEXT(message);
        text_add_value(&message, js_get(step, "message"));
        test_error(running, NULL,
                   message.data
                       ?: is_undefined ? "a step is undefined"
                                       : "a step is ambiguous");
        result = MARK_FAIL;
    }
    test_end(running, result);
    running = NULL;
}

#define RUNTIME "/@cucumber/cucumber/lib/runtime/"

const struct probe cucumber_probes[] = {
    {RUNTIME "test_case_runner.", "runAttempt", on_attempt},
    {RUNTIME "test_case_runner.", "getWorstStepResult", on_worst_result},
    {RUNTIME "format_error.", "formatError", on_error},
    {0},
};
