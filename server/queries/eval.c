// The query `eval`: the value of an expression at one point.
#include "replayer/queries/evaluation.h"
#include "server/queries/frames.h"

#include <stdlib.h>

// These are the agents' limits for a value's JSON. A text is cut only if it is at least this long.
enum { DEEPEST = 8, SHORTEST_CUT_TEXT = 64 << 10 };

static bool has_ending(const char *text, const char *ending)
{
    return strlen(text) >= strlen(ending) && text_is(text + strlen(text) - strlen(ending), ending);
}

static bool says_more(const json_t *member)
{
    const char *text = json_string_value(member) ?: "";
    return text_is(text, "…") || (starts_with(text, "… ") && has_ending(text, " more"));
}

// Looks for the marks that stand for what was left out.
static bool is_cut(json_t *value, int depth)
{
    const char *text = json_string_value(value);
    if (text && json_string_length(value) >= SHORTEST_CUT_TEXT)
        return has_ending(text, "…");
    if (text)
        return depth == DEEPEST && *text == '[' && has_ending(text, "]");
    if (says_more(json_object_get(value, "…")) ||
        says_more(json_array_get(value, json_array_size(value) - 1)))
        return true;
    json_t *member;
    size_t index;
    json_array_foreach (value, index, member)
        if (is_cut(member, depth + 1))
            return true;
    const char *name;
    json_object_foreach (value, name, member)
        if (is_cut(member, depth + 1))
            return true;
    return false;
}

// The JSON is passed on as it was written, since jansson would respell its numbers.
static json_t *describe(struct evaluated evaluated, struct point point)
{
    json_t *parsed = json_loads(evaluated.json,
                                JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);
    bool is_sound = parsed && !strpbrk(evaluated.json, "\r\n");
    json_t *item = json_pack(
        "{so so sb so}", "value",
        is_sound ? print_wrap_verbatim(evaluated.json) : json_text(evaluated.text), "text",
        json_text(evaluated.text), "cut", is_cut(parsed, 0), "point", answer_point(point));
    json_decref(parsed);
    return item;
}

static json_t *answer_eval(struct query_request *request, struct error *error)
{
    struct evaluation evaluation = {.expression = string_member(request->arguments, "expression")};
    struct target *target = query_go_to_frame(request, &evaluation.frame, error);
    if (!target)
        return NULL;

    struct evaluated evaluated = {0};
    debugger_begin_work(request->debugger);
    bool is_done = target->runtime->queries->evaluate(target, &evaluation, &evaluated, error);
    if (debugger_end_work(request->debugger) && !is_done)
        fail_as(error, ERROR_INTERRUPTED, "interrupted");
    if (is_done)
        query_emit(request, describe(evaluated, target->present->point));
    free(evaluated.text);
    free(evaluated.json);
    return is_done ? json_null() : NULL;
}

static void print_value(const struct query_request *request, const json_t *item, FILE *file)
{
    (void)request;
    print_member(file, item, "text");
    fputc('\n', file);
}

static const struct query_parameter parameters[] = {
    EXPRESSION_PARAMETER("what to evaluate, in the language of the program"),
    ONE_POINT_PARAMETERS,
    FRAME_PARAMETER,
    JSON_PARAMETER("print it as JSON"),
    ONE_THREAD_PARAMETERS,
    {0},
};

const struct query eval_query = {
    .name = "eval",
    .summary = "show the value of an expression at a point",
    .usage = "FILE [--at WHERE] [--frame N] [OPTIONS] EXPR",
    .description = "Prints what EXPR was at the failure, or at another point. The expression may "
                   "call functions,\nand leaves no mark on the run. It has five seconds.",
    .example = "flaky.reprise 'cart.items.length'",
    .takes = "a recording and one expression",
    .parameters = parameters,
    .is_streamed = true,
    .only_inspects = true,
    .answer = answer_eval,
    .print = print_value,
};
