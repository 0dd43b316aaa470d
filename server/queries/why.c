// The query `why`: the chain from a failure, or from a value, back to its cause.
#include "replayer/failures/failures.h"
#include "server/queries/findings.h"
#include "server/queries/query.h"
#include "server/why/explain.h"

static json_t *text_or_null(const char *text)
{
    return text ? json_text(text) : json_null();
}

static json_t *number_or_null(size_t number)
{
    return number ? json_integer((json_int_t)number) : json_null();
}

static json_t *step_json(const struct query_request *request, const struct chain_step *step)
{
    json_t *others = json_array();
    ARRAY_EACH (other, &step->others)
        json_array_append_new(others,
                              json_pack("{soso}", "expression", json_text(other->expression),
                                        "value", text_or_null(other->value)));
    json_t *json = json_pack(
        "{sososisosososbsbsoso}", "point", answer_point(step->point), "url", json_text(step->url),
        "line", step->line, "source", text_or_null(step->source), "text", json_text(step->text),
        "value", text_or_null(step->value), "guessed", step->is_guess, "aside", step->is_aside,
        "explains", number_or_null(step->explains), "others", others);
    const char *test;
    test_filter_passes(&request->tests, step->point, step->attempt, &test);
    test_filter_label(&request->tests, json, test);
    return json;
}

static json_t *chain_json(const struct query_request *request, const struct chain *chain)
{
    json_t *steps = json_array();
    ARRAY_EACH (step, &chain->steps)
        json_array_append_new(steps, step_json(request, step));
    return json_pack("{sosbsosososo}", "summary", json_text(chain->summary), "guessed",
                     chain->is_guess, "pattern", text_or_null(chain->pattern), "cause",
                     number_or_null(chain->cause), "lost", text_or_null(chain->lost), "steps",
                     steps);
}

// A test that fails often leaves a server open, and so its process hangs after the last test. That
// hang is listed first, but it is only a consequence.
static const char *find_test_before_hang(const struct query_scope *scope)
{
    if (run_has_marks(reader_run(scope->reader)))
        findings_list_failures(scope);
    const failure_list *failures = &reader_run(scope->reader)->failures;
    ARRAY_EACH (failure, failures) {
        if (failure->kind != FAILURE_TIMEOUT || *failure->test)
            return failure != failures->items && failure->kind == FAILURE_TEST && *failure->test
                       ? failure->test
                       : NULL;
    }
    return NULL;
}

static json_t *answer_why(struct query_request *request, struct error *error)
{
    struct selection selection = query_selection(request);
    const char *expression = string_member(request->arguments, "expression");
    if (!selection.at && !selection.test && !selection.process)
        selection.test = find_test_before_hang(&request->scope);
    struct selected_point selected;
    if (!query_select_point(request, selection, "end", &selected, error) ||
        !test_filter_open(&request->tests, &request->scope, NULL, TESTS_IF_RECORDED, error))
        return NULL;
    ARRAY_EACH (failure, &reader_run(request->scope.reader)->failures)
        if (!selected.failure && text_is(failure->point, selected.at))
            selected.failure = failure;
    if (!selected.failure && !selection.at && !expression) {
        fail_as(error, ERROR_INVALID,
                "%s has no failure to explain; give --at and an expression to follow a value",
                selection.test ? "that test" : "the recording");
        return NULL;
    }
    struct chain chain = {0};
    json_t *answer =
        explain(request, &selected, expression, &chain, error) ? chain_json(request, &chain) : NULL;
    chain_free(&chain);
    return answer;
}

static void print_heading(FILE *file, const struct query_request *request, const json_t *answer,
                          size_t index)
{
    const json_t *steps = json_object_get(answer, "steps"), *step = json_array_get(steps, index);
    int number = (int)index + 1, explains = int_member(step, "explains");
    fprintf(file, "%2d. ", number);
    print_location(file, &request->scope, step);
    fprintf(file, ", at %s", string_member(step, "point"));
    if (flag_member(step, "guessed"))
        fprintf(file, ", perhaps behind step %d", explains);
    else if (explains && explains != number - 1)
        fprintf(file, ", behind step %d", explains);
    const char *test = string_member(step, "test");
    const char *before = index ? string_member(json_array_get(steps, index - 1), "test") : NULL;
    if (test && !text_is(before, test))
        print_test(file, NULL, step);
    else if (!test && before)
        fputs("  [in no test]", file);
    if (int_member(answer, "cause") == number &&
        text_is(string_member(answer, "pattern"), ORIGIN_PATTERN))
        fputs("  ← its origin", file);
    else if (int_member(answer, "cause") == number)
        fputs(flag_member(answer, "guessed") ? "  ← the likely cause" : "  ← the cause", file);
    fputc('\n', file);
}

static void print_step(FILE *file, const json_t *step)
{
    if (string_member(step, "source")) {
        fputs("    │ ", file);
        print_member(file, step, "source");
        fputc('\n', file);
    }
    fputs("    ", file);
    print_member(file, step, "text");
    json_t *other;
    size_t index;
    json_array_foreach (json_object_get(step, "others"), index, other) {
        fputs(index ? ", `" : "; not followed: `", file);
        print_member(file, other, "expression");
        fputc('`', file);
    }
    fputc('\n', file);
}

static void print_why(const struct query_request *request, const json_t *answer, FILE *file)
{
    json_t *step;
    size_t index;
    bool has_others = false;
    print_member(file, answer, "summary");
    fputs("\n\n", file);
    json_array_foreach (json_object_get(answer, "steps"), index, step) {
        bool was_aside =
            index &&
            flag_member(json_array_get(json_object_get(answer, "steps"), index - 1), "aside");
        if (flag_member(step, "aside") != was_aside)
            fputs(was_aside ? "\nFrom there the chain goes on:\n" : "\nOther suspects:\n", file);
        print_heading(file, request, answer, index);
        print_step(file, step);
        has_others |= json_array_size(json_object_get(step, "others")) > 0;
    }
    if (string_member(answer, "lost")) {
        fputs(index ? "\n" : "", file);
        print_member(file, answer, "lost");
        fputc('\n', file);
    }
    if (has_others)
        fputs("\nTo follow another input: reprise why FILE --at POINT EXPRESSION\n", file);
}

static const struct query_parameter parameters[] = {
    {.name = "expression",
     .is_positional = true,
     .help = "a value to follow, in place of the failure"},
    ONE_POINT_PARAMETERS,
    JSON_PARAMETER("print it as JSON"),
    ONE_THREAD_PARAMETERS,
    {0},
};

const struct query why_query = {
    .name = "why",
    .summary = "follow a failure, or a value, back to its cause",
    .usage = "FILE [EXPRESSION] [OPTIONS]",
    .description = "Prints a short chain from the failed assertion back to its likely cause. Each "
                   "step is a fact\n"
                   "from the replay, with a point that opens there. With an expression, it starts "
                   "from that value.",
    .example = "flaky.reprise",
    .takes = "a recording, and perhaps an expression",
    .parameters = parameters,
    .answer = answer_why,
    .print = print_why,
};
