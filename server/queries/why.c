// The query `why`: the chain from a failure, or from a value, back to its cause.
#include "replayer/flow/dump.h"
#include "server/queries/query.h"

#include <stdlib.h>

static json_t *answer_why(struct query_request *request, struct error *error)
{
    struct selected_point selected;
    if (!query_select_point(request, query_selection(request), "end", &selected, error) ||
        !test_filter_open(&request->tests, &request->scope, NULL, TESTS_IF_RECORDED, error))
        return NULL;
    const struct query_ops *ops = query_runtime(&request->scope)->queries;
    if (!ops->flow) {
        runtime_lacks(query_runtime(&request->scope), "why", error);
        return NULL;
    }
    struct target *target = query_go_to(request, NULL, error);
    struct flow_options options = {.goal = point_of(selected.at),
                                   .expression = string_member(request->arguments, "expression")};
    struct test_lookup_key key = {.process = options.goal.process,
                                  .thread = options.goal.thread,
                                  .event = options.goal.event};
    const struct test *test =
        request->tests.lookup ? test_lookup_find(request->tests.lookup, key) : NULL;
    if (test)
        options.test_start = test_edge(reader_run(request->scope.reader),
                                       test_last_attempt(&request->tests.log, test), false);
    struct flow flow = {0};
    bool is_traced = target && ops->flow(target, &options, &flow, error);
    if (is_traced)
        flow_dump(&flow, stdout);
    const char *wanted = getenv("REPRISE_FLOW_POINT");
    struct point point = {0};
    if (is_traced && wanted)
        is_traced =
            ops->flow_point(target, &flow, (uint32_t)strtoul(wanted, NULL, 0), &point, error);
    flow_free(&flow);
    return is_traced ? json_pack("{so}", "point", answer_point(point)) : NULL;
}

static void print_why(const struct query_request *request, const json_t *answer, FILE *file)
{
    (void)request;
    print_member(file, answer, "point");
    fputc('\n', file);
}

static const struct query_parameter parameters[] = {
    {.name = "expression", .is_positional = true},
    ONE_POINT_PARAMETERS,
    JSON_PARAMETER("print it as JSON"),
    ONE_THREAD_PARAMETERS,
    {0},
};

const struct query why_query = {
    .name = "why",
    .summary = "follow a failure, or a value, back to its cause",
    .usage = "FILE [EXPRESSION] [OPTIONS]",
    .description =
        "Prints a short chain from the failed assertion back to its cause. With an expression, it\n"
        "starts from that value instead.",
    .example = "flaky.reprise",
    .takes = "a recording, and perhaps an expression",
    .parameters = parameters,
    .answer = answer_why,
    .print = print_why,
};
