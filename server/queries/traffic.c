// The query `traffic`: the messages between the recorded processes and their live debuggers.
#include "server/queries/query.h"

#include <fnmatch.h>
#include <stdlib.h>

enum { MESSAGE_SHOWN = 200 };

struct listing {
    const struct query_request *request;
    bool any;
};

static bool has_wanted_method(const json_t *patterns, const char *method)
{
    json_t *pattern;
    size_t index;
    json_array_foreach (patterns, index, pattern)
        if (fnmatch(json_string_value(pattern) ?: "", method, 0) == 0)
            return true;
    return !json_array_size(patterns);
}

static void emit_if_wanted(void *context, const struct protocol_message *message)
{
    struct listing *listing = context;
    const struct query_request *request = listing->request;
    const char *test;
    listing->any = true;
    if (!has_wanted_method(json_object_get(request->arguments, "method"), message->method) ||
        !test_filter_passes(&request->tests, message->point, 0, &test))
        return;
    char *ms = format_text("%.3f", message->ms);
    json_t *item = json_pack(
        "{so si so ss so so so}", "ms", print_wrap_verbatim(ms), "process", message->point.process,
        "point", answer_point(message->point), "from", message->from_client ? "client" : "runtime",
        "peer", json_text(message->peer), "method", json_text(message->method), "message",
        message->is_json ? print_wrap_verbatim(message->text) : json_text(message->text));
    free(ms);
    test_filter_label(&request->tests, item, test);
    query_emit(request, item);
}

static json_t *answer_traffic(struct query_request *request, struct error *error)
{
    struct query_scope *scope = &request->scope;
    struct selection selection = query_selection(request);
    if (!test_filter_open(&request->tests, scope, selection.test, TESTS_IF_RECORDED, error) ||
        !query_select_threads(scope, selection, error))
        return NULL;
    query_scope_progress(scope, NULL);
    struct listing listing = {.request = request};
    for (const struct runtime_ops *const *each = all_runtimes; *each; each++) {
        const struct query_ops *ops = (*each)->queries;
        if (ops->traffic && !ops->traffic(scope, emit_if_wanted, &listing, error))
            return NULL;
    }
    if (!listing.any)
        query_scope_note(scope,
                         "no debugger talked to this run, and it made no use of node:inspector");
    return json_null();
}

static void print_message(const struct query_request *request, const json_t *item, FILE *file)
{
    const json_t *message = json_object_get(item, "message");
    const char *text = print_unwrap_verbatim(message) ?: json_string_value(message);
    size_t size = strnlen(text, MESSAGE_SHOWN);
    while (size && (text[size] & 0xc0) == 0x80) // The cut must not split a character.
        size--;
    char *line = format_text("%10s  %-12s %s %s  %s  %.*s%s",
                             print_unwrap_verbatim(json_object_get(item, "ms")),
                             string_member(item, "point"),
                             text_is(string_member(item, "from"), "client") ? "from" : "  to",
                             string_member(item, "peer"), string_member(item, "method"), (int)size,
                             text, text[size] ? "…" : "");
    print_untrusted(file, line, false);
    free(line);
    print_test(file, request->arguments, item);
    fputc('\n', file);
}

static const struct query_parameter parameters[] = {
    {.name = "method",
     .type = PARAMETER_TEXTS,
     .value_name = "GLOB",
     .help = "only these, such as 'Runtime.*'; may be repeated"},
    TEST_PARAMETER("only in this test"),
    JSON_PARAMETER("print a line of JSON for each, with the whole message"),
    PROCESS_PARAMETER("only this process"),
    {0},
};

const struct query traffic_query = {
    .name = "traffic",
    .summary = "list what debuggers and node:inspector said during the run",
    .usage = "FILE [--method GLOB] [--test NAME] [--json] [--process N]",
    .description = "Lists each message of the inspector or of JDWP with its time in milliseconds, "
                   "its point, its\n"
                   "direction and its peer. A reply is listed under its request's method.",
    .example = "vanished.reprise --method Runtime.evaluate",
    .parameters = parameters,
    .replays = QUERY_NEVER_REPLAYS,
    .is_streamed = true,
    .answer = answer_traffic,
    .print = print_message,
};
