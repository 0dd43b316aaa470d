// Follows jasmine. Its reporters' events name a spec by its id, and a failed expectation throws
// nothing.
#include "recorder/node/agent/tests/tests.h"

#include <stdlib.h>

static bool is_suite(v8_handle object)
{
    return js_get(object, "children");
}

static void add_titles(struct text *name, v8_handle suite)
{
    v8_handle parent = js_get(suite, "parentSuite");
    if (!js_is_object(parent))
        return;
    add_titles(name, parent);
    text_add_title(name, js_get(suite, "description"));
}

// A worker gives out the same ids again for each file.
static void on_add(struct probed_call call)
{
    v8_handle spec = call_argument(call, 0);
    if (is_suite(spec))
        return;
    struct text name = {0};
    add_titles(&name, call_receiver(call));
    text_add_title(&name, js_get(spec, "description"));
    struct known_test *test = test_of_text(js_get(spec, "id"));
    free(test->name);
    test->name = name.data;
    test->declaration = test_declared_here(NULL);
    test->attempt = 0;
    test->runners_count = 0; // of the hooks that failed for it
}

// Before jasmine 5, the event is the first of a list of arguments. The parent of parallel workers
// dispatches their events again, for specs that it has not declared.
static void on_dispatch(struct probed_call call)
{
    bool has_started = js_equals(call_argument(call, 0), "specStarted");
    if (!has_started && !js_equals(call_argument(call, 0), "specDone"))
        return;
    v8_handle event = call_argument(call, 1);
    if (!js_get(event, "id"))
        event = js_element(event, 0);
    struct known_test *test = test_of_text(js_get(event, "id"));
    v8_handle status = js_get(event, "status");
    enum mark_kind failure = test->runners_count ? MARK_FAIL_INDIRECTLY : MARK_FAIL;
    if (has_started && test->name && !test->is_running)
        test_start(test, (struct test_start){.name = test->name});
    else if (!has_started && test->is_running)
        test_end(test, js_equals(status, "passed")   ? MARK_PASS
                       : js_equals(status, "failed") ? failure
                                                     : MARK_SKIP);
}

static void note_suite_error(v8_handle suite, v8_handle error, const char *message)
{
    OWNED_TEXT(name);
    add_titles(&name, suite);
    tests_note_error(name.data, NULL, error, message);
}

// Other functions of that name only pass it on to a spec or a suite.
static void on_expectation(struct probed_call call)
{
    if (js_is_true(call_argument(call, 0)) || !js_get(call_receiver(call), "id"))
        return;
    v8_handle owner = call_receiver(call), data = call_argument(call, 1);
    v8_handle error = js_get(data, "error") ?: js_get(data, "errorForStack");
    struct known_test *test = test_of_text(js_get(owner, "id"));
    OWNED_TEXT(message);
    if (js_is_true(js_get(data, "message")))
        text_add_value(&message, js_get(data, "message"));
    if (is_suite(owner))
        note_suite_error(owner, error, message.data);
    else if (js_starts_with(js_get(data, "message"), "Not run because a beforeAll"))
        test->runners_count++;
    else if (test->is_running)
        test_error(test, error, message.data);
    else
        tests_note_error(test->name, NULL, error, message.data);
}

// A spec turns what it throws into an expectation.
static void on_exception(struct probed_call call)
{
    if (is_suite(call_receiver(call)))
        note_suite_error(call_receiver(call), call_argument(call, 0), NULL);
}

#define SCRIPT "/jasmine-core/lib/jasmine-core/jasmine."

const struct probe jasmine_probes[] = {
    {SCRIPT, "addChild", on_add},
    {SCRIPT, "dispatch", on_dispatch},
    {SCRIPT, "addExpectationResult", on_expectation},
    {SCRIPT, "handleException", on_exception},
    {SCRIPT, "onException", on_exception},
    {0},
};
