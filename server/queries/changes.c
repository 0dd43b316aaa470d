// The query `changes`: each statement that gave a variable, a field or an element another value.
#include "replayer/queries/changes.h"

#include "server/queries/frames.h"

#include <inttypes.h>

static void emit_changes(const struct query_request *request, const struct change_list *changes)
{
    const struct test_filter *tests = &request->tests;
    size_t elsewhere = 0;
    if (changes->dropped)
        query_scope_note(&request->scope,
                         "the list is cut to the last %d changes, and lacks %" PRIu64
                         " earlier ones; --at ends it sooner",
                         MOST_CHANGES, changes->dropped);
    ARRAY_EACH (change, &changes->list) {
        const char *test;
        if (!test_filter_passes(tests, change->point, change->attempt, &test)) {
            elsewhere++;
            continue;
        }
        json_t *item = json_pack("{so so si so sb}", "point", answer_point(change->point), "url",
                                 json_text(change->url), "line", change->line, "text",
                                 json_text(change->text), "guessed", change->is_guess);
        test_filter_label(tests, item, test);
        query_emit(request, item);
    }
    if (elsewhere)
        query_scope_note(&request->scope, "%zu more %s outside the test \"%s\"", elsewhere,
                         elsewhere == 1 ? "change was" : "changes were", tests->chosen.name);
    else if (!changes->list.count)
        query_scope_note(&request->scope, "that had not changed by then");
}

static json_t *answer_changes(struct query_request *request, struct error *error)
{
    struct change_list changes = {0};
    struct change_options options = {.expression = string_member(request->arguments, "expression"),
                                     .changes = &changes};
    struct target *target = query_go_to_frame(request, &options.frame, error);
    bool is_listed = target &&
                     test_filter_open(&request->tests, &request->scope,
                                      query_selection(request).test, TESTS_IF_RECORDED, error) &&
                     target->runtime->queries->changes(&request->scope, target, &options, error);
    change_list_trim(&changes);
    if (is_listed)
        emit_changes(request, &changes);
    change_list_free(&changes);
    return is_listed ? json_null() : NULL;
}

static void print_change(const struct query_request *request, const json_t *change, FILE *file)
{
    fprintf(file, "%s  ", string_member(change, "point"));
    print_location(file, &request->scope, change);
    fputs(flag_member(change, "guessed") ? " (a guess)  " : "  ", file);
    print_member(file, change, "text");
    print_test(file, request->arguments, change);
    fputc('\n', file);
}

static const struct query_parameter parameters[] = {
    EXPRESSION_PARAMETER("a variable, a field, an element or an entry: x, a.b, a[i], map.get(key)"),
    ONE_POINT_PARAMETERS,
    FRAME_PARAMETER,
    JSON_PARAMETER("print a line of JSON for each change"),
    ONE_THREAD_PARAMETERS,
    {0},
};

const struct query changes_query = {
    .name = "changes",
    .summary = "list who wrote a value, up to a point",
    .usage = "FILE [--at WHERE] [--frame N] [OPTIONS] EXPR",
    .description =
        "Lists each statement that gave EXPR another value before the failure, or another point,\n"
        "with that value and the test that it ran in. The earliest comes first.",
    .example = "flaky.reprise cart.shipping",
    .takes = "a recording and one expression",
    .parameters = parameters,
    .is_streamed = true,
    .answer = answer_changes,
    .print = print_change,
};
