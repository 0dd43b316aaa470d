// Asks the query `why` for a debugger's client, as the command line would.
#include "server/jobs/jobs.h"
#include "server/queries/findings.h"
#include "server/queries/query.h"

#include <stdlib.h>

enum { CHAINS_KEPT = 256 };

json_t *why_question_of_failure(size_t index)
{
    return json_pack("{sI}", "failure", (json_int_t)index);
}

json_t *why_question_of_value(struct point point, size_t frame, const char *expression)
{
    return json_pack("{so sI so*}", "point", answer_point(point), "frame", (json_int_t)frame,
                     "expression", expression && *expression ? json_text(expression) : NULL);
}

static void ignore_text(void *context, const char *text)
{
    (void)context, (void)text;
}

static const struct failure *failure_at(struct reader *reader, struct point point)
{
    const failure_list *failures = &reader_run(reader)->failures;
    ARRAY_EACH (failure, failures)
        if (point_equals(point_of(failure->point), point))
            return failure;
    struct test_filter tests;
    struct error error; // Without the tests, the caller takes the first failure.
    const struct test *test = NULL;
    struct test_lookup_key key = {
        .process = point.process, .thread = point.thread, .event = point.event};
    struct query_scope scope = {.reader = reader,
                                .notifier = {.on_note = ignore_text, .on_progress = ignore_text}};
    if (test_filter_open(&tests, &scope, NULL, TESTS_IF_RECORDED, &error) && tests.lookup)
        test = test_lookup_find(tests.lookup, key);
    const struct failure *found = NULL;
    ARRAY_EACH (failure, failures)
        if (test &&
            test_name_has_failure(
                (struct test_identity){.name = test->name, .file = test->file, .line = test->line},
                failure))
            found = failure;
    test_filter_close(&tests);
    return found;
}

json_t *why_question_of_present(const struct debugger *debugger, size_t frame,
                                const char *expression)
{
    struct reader *reader = debugger_target(debugger)->recorded->reader;
    const failure_list *failures = &reader_run(reader)->failures;
    struct point point = debugger_present(debugger)->point;
    if ((expression && *expression) || !failures->count)
        return why_question_of_value(point, frame, expression);
    const struct failure *failure = failure_at(reader, point) ?: failures->items;
    return why_question_of_failure((size_t)(failure - failures->items));
}

static bool locate_failure(const struct query_scope *scope, size_t index, struct point *point,
                           struct error *error)
{
    const failure_list *failures = &reader_run(scope->reader)->failures;
    if (index >= failures->count)
        return fail_as(error, ERROR_INVALID, "the run has no such failure");
    findings_locate_failure(scope, &failures->items[index]);
    *point = point_of(failures->items[index].point);
    return point->process || fail(error, "that failure has no point to start from");
}

static bool count_frames(struct debugger *debugger, size_t *count, struct error *error)
{
    stack_list stacks = {0};
    if (!debugger_stacks(debugger, &stacks, error))
        return false;
    *count = 0;
    if (stacks.count)
        ARRAY_EACH (frame, &stacks.items->frames)
            *count += frame->kind == FRAME_LIVE;
    stack_list_free(&stacks);
    return true;
}

static bool step_back_to_frame(struct debugger *debugger, size_t frame, struct error *error)
{
    size_t depth = 0;
    if (!count_frames(debugger, &depth, error))
        return false;
    if (frame >= depth)
        return fail_as(error, ERROR_INVALID, "there are only %zu frames at that point", depth);
    size_t wanted = depth - frame;
    for (size_t steps = 0; depth > wanted && steps < frame; steps++) {
        struct move move = {.kind = MOVE_STEP_OUT, .backward = true};
        if (!debugger_move(debugger, &move, error) || !count_frames(debugger, &depth, error))
            return false;
    }
    return depth == wanted || fail(error, "cannot go back to the call that this frame made");
}

// The query knows only the innermost frame, so the point moves to where that frame was the one.
static bool find_call(struct query_scope scope, size_t frame, struct point *point,
                      struct error *error)
{
    struct selected_point selected;
    char at[POINT_SIZE];
    point_format(*point, at);
    if (!selection_resolve(&scope, (struct selection){.at = at}, "end", &selected, error))
        return false;
    struct debugger *debugger =
        query_debugger_open(&scope, selected.process, selected.thread, error);
    bool is_found = debugger && query_debugger_go_to(&scope, debugger, at, error) &&
                    step_back_to_frame(debugger, frame, error);
    if (is_found)
        *point = debugger_present(debugger)->point;
    debugger_free(debugger);
    return is_found;
}

static void *answer_why(struct job_context *context, const json_t *question, struct error *error)
{
    const json_t *failure = json_object_get(question, "failure");
    struct point point = point_of(string_member(question, "point") ?: "");
    size_t frame = (size_t)json_integer_value(json_object_get(question, "frame"));
    if (failure &&
        !locate_failure(&context->scope, (size_t)json_integer_value(failure), &point, error))
        return NULL;
    if (frame && !find_call(context->scope, frame, &point, error))
        return NULL;
    json_t *arguments = json_pack("{so ss*}", "at", answer_point(point), "expression",
                                  string_member(question, "expression"));
    struct query_request request = {
        .arguments = arguments, .scope = context->scope, .cancel = context->cancel};
    json_t *answer = query_answer(query_find("why"), &request, error);
    json_decref(arguments);
    return answer;
}

const struct job_kind why_job_kind = {
    .answer = answer_why, .free_answer = jobs_free_json, .most_kept = CHAINS_KEPT};

void jobs_ask_why(const struct jobs *jobs, const struct debugger *debugger, json_t *question,
                  struct job_waiter waiter)
{
    job_queue_ask(jobs->why, question, debugger_target(debugger)->timeline, waiter);
}

char *why_answer_text(const struct debugger *debugger, const json_t *answer)
{
    char *text = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    if (!file)
        return copy_text(string_member(answer, "summary") ?: "");
    struct query_request request = {.scope.reader = debugger_target(debugger)->recorded->reader};
    query_print(query_find("why"), &request, answer, file);
    fclose(file);
    while (size && text[size - 1] == '\n')
        text[--size] = 0;
    return text;
}
