// The query `log`: the value of an expression at each time that the run came to a line.
#include "server/queries/query.h"

#include <stdlib.h>

// Reads SCRIPT:LINE or SCRIPT:LINE:COLUMN, and cuts `text` down to the script.
static bool parse_location(char *text, struct log_options *options, struct error *error)
{
    int last, before;
    if (!selection_cut_number(text, &last, error))
        return false;
    if (!last)
        return fail_as(error, ERROR_INVALID,
                       "--at takes a script and a line, such as cart.js:12, not \"%s\"", text);
    if (!selection_cut_number(text, &before, error))
        return false;
    options->script = text;
    options->line = before ? before : last;
    options->column = before ? last : 1;
    return true;
}

static bool check_location(const char *option, const char *text, struct error *error)
{
    (void)option;
    char *copy = copy_text(text);
    bool is_valid = parse_location(copy, &(struct log_options){0}, error);
    free(copy);
    return is_valid;
}

// People end an expression as they would a statement. This gives a copy without that, or NULL.
static char *without_semicolon(const char *code)
{
    if (!code)
        return NULL;
    size_t size = strlen(code);
    while (size && strchr("; \t\r\n", code[size - 1]))
        size--;
    return format_text("%.*s", (int)size, code);
}

static const struct runtime_ops *runtime_for_script(const char *path)
{
    const struct runtime_ops *fallback = NULL;
    for (const struct runtime_ops *const *each = all_runtimes; *each; each++) {
        const struct query_ops *ops = (*each)->queries;
        if (ops->claims_script && ops->claims_script(path))
            return *each;
        if (!ops->claims_script && !fallback)
            fallback = *each;
    }
    return fallback;
}

struct logging {
    const struct query_request *request;
    bool any_hit, any_in_test, has_condition_thrown;
};

static void note_condition_throw(struct logging *logging, const struct log_hit *hit)
{
    const char *test;
    char point[POINT_SIZE] = "";
    if (logging->has_condition_thrown ||
        (hit->point.process &&
         !test_filter_passes(&logging->request->tests, hit->point, hit->attempt, &test)))
        return;
    logging->has_condition_thrown = true;
    if (hit->point.process)
        point_format(hit->point, point);
    query_scope_note(&logging->request->scope,
                     "the condition failed%s%s, and counts as false wherever it does: %s",
                     *point ? " at " : "", point, hit->text);
}

static void emit_hit(void *context, const struct log_hit *hit)
{
    static const char *const text_members[] = {
        [LOGGED_VALUE] = "text", [LOGGED_THROW] = "threw", [LOGGED_NOTHING] = "error"};
    struct logging *logging = context;
    const struct test_filter *tests = &logging->request->tests;
    const char *test;
    if (hit->kind == LOGGED_CONDITION_THROW) {
        note_condition_throw(logging, hit);
        return;
    }
    logging->any_hit = true;
    if (!test_filter_passes(tests, hit->point, hit->attempt, &test))
        return;
    logging->any_in_test = true;
    json_t *item = json_pack("{so so si}", "point", answer_point(hit->point), "url",
                             json_text(hit->url), "line", hit->line);
    if (hit->kind == LOGGED_VALUE)
        json_object_set_new(item, "value",
                            hit->json ? print_wrap_verbatim(hit->json) : json_null());
    json_object_set_new(item, text_members[hit->kind], json_text(hit->text));
    test_filter_label(tests, item, test);
    query_emit(logging->request, item);
}

static bool emit_hits(const struct query_request *request, struct log_options options,
                      struct error *error)
{
    const struct query_scope *scope = &request->scope;
    const struct runtime_ops *runtime = runtime_for_script(options.script);
    if (!runtime->queries->log)
        return runtime_lacks(runtime, "a print statement", error);
    struct logging logging = {.request = request};
    options.on_hit = emit_hit;
    options.context = &logging;
    if (!runtime->queries->log(scope, &options, error))
        return false;
    if (!logging.any_hit)
        query_scope_note(scope, "that line never ran%s",
                         options.condition ? " with the condition true" : "");
    else if (!logging.any_in_test)
        query_scope_note(scope, "that line ran only outside the test \"%s\"",
                         request->tests.chosen.name);
    return true;
}

static json_t *answer_log(struct query_request *request, struct error *error)
{
    char *location = copy_text(string_member(request->arguments, "at"));
    char *condition = without_semicolon(string_member(request->arguments, "if"));
    char *expression = without_semicolon(string_member(request->arguments, "expression"));
    struct log_options options = {.condition = condition,
                                  .expression = expression,
                                  .wants_json = flag_member(request->arguments, "json")};
    bool done = parse_location(location, &options, error) &&
                query_select_test_threads(request, error) && emit_hits(request, options, error);
    free(expression);
    free(condition);
    free(location);
    return done ? json_null() : NULL;
}

static void print_hit(const struct query_request *request, const json_t *hit, FILE *file)
{
    const json_t *threw = json_object_get(hit, "threw"), *failed = json_object_get(hit, "error");
    fprintf(file, "%s  ", string_member(hit, "point"));
    print_location(file, &request->scope, hit);
    fputs(threw ? "  threw " : failed ? "  failed: " : "  ", file);
    print_string(file, threw ?: failed ?: json_object_get(hit, "text"));
    print_test(file, request->arguments, hit);
    fputc('\n', file);
}

static const struct query_parameter parameters[] = {
    {.name = "expression", .help = "what to print", .is_required = true, .is_positional = true},
    {.name = "at",
     .value_name = "PLACE",
     .help = "the end of a script's path, a line, and perhaps a column: lib/cart.js:12",
     .is_required = true,
     .if_repeated = "run it once for each line",
     .check = check_location},
    {.name = "if", .value_name = "EXPR", .help = "only when this is true"},
    TEST_PARAMETER("only in this test"),
    JSON_PARAMETER("print a line of JSON for each hit"),
    ALL_THREADS_PARAMETERS,
    {0},
};

const struct query log_query = {
    .name = "log",
    .summary = "add a print statement after the fact",
    .usage = "FILE --at SCRIPT:LINE [--if EXPR] [OPTIONS] EXPR",
    .description =
        "Prints the value of EXPR each time that the run came to that line, with a point that\n"
        "`reprise debug --at` opens. The expression may do anything, and leaves no mark on the "
        "run.",
    .example = "flaky.reprise --at cart.js:12 --if 'count > 1' '{ count, total }'",
    .parameters = parameters,
    .takes = "a recording, --at SCRIPT:LINE and one expression",
    .is_streamed = true,
    .answer = answer_log,
    .print = print_hit,
};
