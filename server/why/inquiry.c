#include "server/why/inquiry.h"

#include "base/log.h"
#include "base/urls.h"
#include "replayer/flow/dump.h"
#include "server/why/mocks.h"
#include "server/why/surroundings.h"
#include "server/why/verdict.h"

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

// Gives the attempt that the goal is in, or NULL if there is none in its process.
static const struct test_attempt *find_attempt(const struct inquiry *inquiry)
{
    const struct test_attempt *found = NULL;
    for (size_t i = 0; inquiry->test && i < inquiry->test->attempts.count; i++) {
        const struct test_attempt *attempt =
            &inquiry->request->tests.log.attempts.items[inquiry->test->attempts.items[i]];
        if (attempt->start->process == inquiry->goal.process &&
            attempt->start->event <= inquiry->goal.event)
            found = attempt;
    }
    return found;
}

static struct point start_of(const struct inquiry *inquiry, const struct test_attempt *attempt)
{
    const struct run *run = reader_run(inquiry->request->scope.reader);
    return attempt ? test_edge(run, attempt, false) : (struct point){0};
}

static uint32_t first_operation_from(const struct flow *flow, uint64_t event)
{
    for (uint32_t index = 1; index < flow->stretch_count; index++)
        if (flow->stretches[index].event >= event)
            return flow->stretches[index].first ?: 1;
    return 1;
}

static bool trace(struct inquiry *inquiry, const struct flow_options *options, struct error *error)
{
    struct target *target = debugger_target(inquiry->debugger);
    const struct query_ops *ops = target->runtime->queries;
    if (!ops->flow)
        return runtime_lacks(target->runtime, "following a value", error);

    if (!ops->flow(target, options, &inquiry->flow, error))
        return false;
    debugger_catch_up(inquiry->debugger);
    if (getenv("REPRISE_FLOW_DUMP"))
        flow_dump(&inquiry->flow, stderr);
    LOG("queries", "the flow has %u operations", inquiry->flow.operation_count);
    graph_build(&inquiry->graph, &inquiry->flow);
    return true;
}

// A call that has neither thrown nor found a difference has not given its verdict yet.
static bool may_fail_later(const struct inquiry *inquiry, const struct test_attempt *attempt)
{
    const struct flow *flow = &inquiry->flow;
    const struct subject *subject = &inquiry->subject;
    for (uint32_t at = subject->operation; at < flow->operation_count; at++)
        if (flow->operations[at].kind == FLOW_THROW)
            return false;

    // A test may also return its check to the runner.
    bool is_check =
        subject->kind == SUBJECT_CALL || flow->operations[subject->operation].kind == FLOW_RETURN;
    return inquiry->message && attempt && attempt->errors.count && is_check &&
           subject->wrong < subject->operation &&
           attempt->errors.items[0]->event >= flow->stretches[flow->stretch_count - 1].event;
}

static bool find_subject(struct inquiry *inquiry, struct error *error)
{
    const struct test_attempt *attempt = find_attempt(inquiry);
    struct flow_options options = {.goal = inquiry->goal,
                                   .test_start = start_of(inquiry, attempt),
                                   .expression = inquiry->expression};
    if (inquiry->is_wait && attempt && attempt->errors.count)
        options.until = attempt->errors.items[0]->event;
    if (!trace(inquiry, &options, error))
        return false;
    inquiry->subject = subject_find(&inquiry->graph);
    if (options.until)
        inquiry->subject.time = inquiry->flow.operation_count - 1;
    if (inquiry->is_wait || !may_fail_later(inquiry, attempt))
        return true;

    struct inquiry longer = {.debugger = inquiry->debugger};
    options.until = attempt->errors.items[0]->event + 1;
    bool is_traced = trace(&longer, &options, error);
    if (is_traced)
        longer.subject = verdict_find(&longer.graph, inquiry->message);
    if (!longer.subject.operation) {
        inquiry_free(&longer);
        return is_traced;
    }
    inquiry_free(inquiry);
    inquiry->flow = longer.flow;
    inquiry->graph = longer.graph;
    inquiry->graph.flow = &inquiry->flow;
    inquiry->subject = longer.subject;
    return true;
}

bool inquiry_trace(struct inquiry *inquiry, struct slice_focus focus, struct error *error)
{
    inquiry->test = inquiry->test ?: find_test(inquiry, inquiry->goal.event, 0);
    if (!find_subject(inquiry, error))
        return false;
    const struct test_attempt *attempt = find_attempt(inquiry);
    inquiry->test_first = first_operation_from(&inquiry->flow, start_of(inquiry, attempt).event);
    inquiry->lines = (struct source_lines){.debugger = inquiry->debugger, .flow = &inquiry->flow};
    if (inquiry->message) {
        mocks_add_calls(inquiry);
        surroundings_add(&inquiry->subject, &inquiry->graph, inquiry->test_first);
    }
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
