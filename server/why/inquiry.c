#include "server/why/inquiry.h"

#include "base/log.h"
#include "base/urls.h"
#include "replayer/flow/dump.h"

#include <stdlib.h>

static const struct test *find_test(const struct inquiry *inquiry, uint64_t event, uint64_t attempt)
{
    struct test_lookup *lookup = inquiry->request->tests.lookup;
    struct test_lookup_key key = {.process = inquiry->goal.process,
                                  .thread = inquiry->goal.thread,
                                  .event = event,
                                  .attempt = attempt};
    return lookup ? test_lookup_find(lookup, key) : NULL;
}

const struct test *inquiry_test_of(const struct inquiry *inquiry, uint32_t operation)
{
    const struct flow_stretch *stretch = flow_stretch_of(&inquiry->flow, operation);
    return find_test(inquiry, stretch->event, stretch->attempt);
}

// Gives the start of the attempt that the goal is in, or no point if that is in another thread.
static struct point find_test_start(const struct inquiry *inquiry)
{
    const struct test_log *log = &inquiry->request->tests.log;
    struct point start = {0};
    if (!inquiry->test)
        return start;
    ARRAY_EACH (index, &inquiry->test->attempts) {
        const struct test_attempt *attempt = &log->attempts.items[*index];
        struct point edge = test_edge(reader_run(inquiry->request->scope.reader), attempt, false);
        if (edge.process == inquiry->goal.process && edge.thread == inquiry->goal.thread &&
            attempt->start->event <= inquiry->goal.event)
            start = edge;
    }
    return start;
}

static uint32_t first_operation_from(const struct flow *flow, uint64_t event)
{
    for (uint32_t index = 1; index < flow->stretch_count; index++)
        if (flow->stretches[index].event >= event)
            return flow->stretches[index].first ?: 1;
    return 1;
}

bool inquiry_trace(struct inquiry *inquiry, const char *expression, struct slice_focus focus,
                   struct error *error)
{
    struct target *target = debugger_target(inquiry->debugger);
    const struct query_ops *ops = target->runtime->queries;
    if (!ops->flow)
        return runtime_lacks(target->runtime, "following a value", error);
    inquiry->test = inquiry->test ?: find_test(inquiry, inquiry->goal.event, 0);
    struct flow_options options = {
        .goal = inquiry->goal, .test_start = find_test_start(inquiry), .expression = expression};
    if (!ops->flow(target, &options, &inquiry->flow, error))
        return false;
    debugger_catch_up(inquiry->debugger);
    if (getenv("REPRISE_FLOW_DUMP"))
        flow_dump(&inquiry->flow, stdout);
    LOG("queries", "the flow has %u operations", inquiry->flow.operation_count);

    inquiry->test_first = first_operation_from(&inquiry->flow, options.test_start.event);
    inquiry->lines = (struct source_lines){.debugger = inquiry->debugger, .flow = &inquiry->flow};
    graph_build(&inquiry->graph, &inquiry->flow);
    inquiry->subject = subject_find(&inquiry->graph);
    if (!expression)
        subject_add_surroundings(&inquiry->subject, &inquiry->graph, inquiry->test_first);
    inquiry->slice = slice_make(&inquiry->graph, &inquiry->subject, focus);
    LOG("queries", "the slice has %zu visits", inquiry->slice.count);
    return true;
}

void inquiry_free(struct inquiry *inquiry)
{
    ARRAY_FREE(&inquiry->slice);
    subject_free(&inquiry->subject);
    source_lines_free(&inquiry->lines);
    graph_free(&inquiry->graph);
    flow_free(&inquiry->flow);
}

uint32_t inquiry_line_number(struct inquiry *inquiry, uint32_t operation)
{
    uint32_t shown = graph_users_operation(&inquiry->graph, operation);
    return source_lines_find(&inquiry->lines, inquiry->flow.operations[shown].site);
}

struct source_line inquiry_line(struct inquiry *inquiry, uint32_t operation)
{
    uint32_t number = inquiry_line_number(inquiry, operation);
    return inquiry->lines.lines.items[number];
}

char *inquiry_place(struct inquiry *inquiry, uint32_t operation)
{
    struct source_line line = inquiry_line(inquiry, operation);
    char *path = url_to_path(line.url, NULL);
    const char *name = path ?: line.url, *slash = strrchr(name, '/');
    char *place = line.line ? format_text("%s:%d", slash ? slash + 1 : name, line.line)
                            : copy_text("a line of a library");
    free(path);
    return place;
}

char *inquiry_line_text(struct inquiry *inquiry, uint32_t operation)
{
    return source_lines_text(&inquiry->lines, inquiry_line(inquiry, operation));
}
