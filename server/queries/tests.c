// The query `tests`: the tests that ran. They are emitted together, so that the totals can follow.
#include "replayer/redact/scrubber.h"
#include "server/queries/findings.h"
#include "server/queries/query.h"
#include "server/queries/test_json.h"

#include <stdlib.h>

// The list often goes to a CI log, and a name may be made from a test's parameters.
static void mask_names(const struct query_scope *scope, struct test_log *log)
{
    secret_list secrets = findings_secrets(scope, NO_TIME_LIMIT);
    struct scrubber *mask = scrubber_create(&secrets, WITH_STARS);
    ARRAY_EACH (mark, &log->marks)
        scrub(mask, mark->name, strlen(mark->name));
    scrubber_free(mask);
    secret_list_free(&secrets);
}

static json_t *list_tests(const struct test_filter *filter, int process)
{
    json_t *tests = json_array();
    ARRAY_EACH (test, &filter->log.tests) {
        if (filter->chosen.name && !test_name_is_of(filter->chosen, test))
            continue;
        if (!process || test_last_attempt(&filter->log, test)->start->process == process)
            json_array_append_new(tests, test_json(reader_run(filter->reader), &filter->log, test));
    }
    return tests;
}

static json_t *answer_tests(struct query_request *request, struct error *error)
{
    // The names will be masked, so the log must not be the one that other queries share.
    struct query_scope uncached = request->scope;
    uncached.cache = NULL;
    const struct query_scope *scope = &uncached;
    struct selection selection = query_selection(request);
    if ((selection.process && !selection_find_process(scope->reader, selection.process, error)) ||
        !test_filter_open(&request->tests, scope, selection.test, TESTS_ALWAYS, error))
        return NULL;
    mask_names(scope, &request->tests.log);
    if (request->tests.log.tests.count)
        query_emit(request, list_tests(&request->tests, selection.process));
    else
        query_scope_note(scope, "no runner that reprise knows ran a test here");
    selection_note_incomplete(scope, selection.process);
    return json_null();
}

static bool has_status(const json_t *test, enum test_status status)
{
    return text_is(string_member(test, "status"), test_status_name(status));
}

static void print_row(FILE *file, const struct run *run, const json_t *test)
{
    const json_t *duration = json_object_get(test, "durationMs");
    const char *path = string_member(test, "file");
    fprintf(file, "%-11s", string_member(test, "status"));
    if (json_is_null(duration) || has_status(test, TEST_SKIPPED))
        fprintf(file, "%14s", "");
    else
        fprintf(file, "%9.1f ms  ", json_real_value(duration));
    print_member(file, test, "name");
    if (path) {
        char *location = describe_file_and_line(run, path, int_member(test, "line"));
        fputs("  ", file);
        print_untrusted(file, location, false);
        free(location);
    }
    if (int_member(test, "attempts") > 1)
        fprintf(file, "  (%d attempts)", int_member(test, "attempts"));
    fputc('\n', file);
}

static void print_tests(const struct query_request *request, const json_t *tests, FILE *file)
{
    json_t *test;
    size_t index, total = json_array_size(tests);
    json_array_foreach (tests, index, test)
        print_row(file, reader_run(request->scope.reader), test);
    fprintf(file, "%zu test%s", total, total == 1 ? "" : "s");
    const char *before = ": ";
    for (enum test_status status = TEST_PASSED; status <= TEST_UNFINISHED; status++) {
        size_t count = 0;
        json_array_foreach (tests, index, test)
            count += has_status(test, status);
        if (!count)
            continue;
        fprintf(file, "%s%zu %s", before, count, test_status_name(status));
        before = ", ";
    }
    fputc('\n', file);
}

static const struct query_parameter parameters[] = {
    TEST_PARAMETER("only this test"),
    JSON_PARAMETER("print a line of JSON for each, with the points of its start and end"),
    PROCESS_PARAMETER("only the tests of this process"),
    {0},
};

const struct query tests_query = {
    .name = "tests",
    .summary = "list the tests that ran",
    .usage = "FILE [--test NAME] [--json] [--process N]",
    .description = "Lists each test with its status, its duration and where it is declared, in the "
                   "order of the\n"
                   "run. It needs no replay.",
    .example = "flaky.reprise",
    .parameters = parameters,
    .replays = QUERY_REPLAYS_BRIEFLY,
    .is_streamed = true,
    .answer = answer_tests,
    .print = print_tests,
};
