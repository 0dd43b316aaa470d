// Evaluates an expression through V8's inspector. The agent knows it by its mark, and puts the
// value's previews in the place of the value.
#include "replayer/node/queries/queries.h"
#include "replayer/node/target/values.h"
#include "replayer/queries/evaluation.h"

// As in a console, "{ a, b }" is an object and not a block.
static char *marked_code(struct target *target, const json_t *frame, const char *expression)
{
    struct location location = inspector_location(json_object_get(frame, "location"));
    char *compiled = node_compile_expression(target, location, expression, false);
    const char *start = compiled + strspn(compiled, " \t\r\n"), *last = strrchr(start, '}');
    bool is_object = *start == '{' && last && !last[1 + strspn(last + 1, " \t\r\n;")];
    char *code = is_object ? format_text(SHOW_MARK "(%.*s)", (int)(last + 1 - start), start)
                           : format_text(SHOW_MARK "%s", start);
    free(compiled);
    return code;
}

static bool read_answer(struct node_target *node, const char *answer, struct evaluated *evaluated,
                        struct error *error)
{
    if (!answer)
        return fail_as(error, ERROR_INVALID,
                       "the expression gave no answer that fits in a message");
    json_t *result = inspector_result(answer, error);
    if (!result)
        return false;
    const json_t *value = json_object_get(result, "result");
    const char *text = string_member(value, "value") ?: "", *end = strchr(text, '\n');
    if (json_object_get(result, "exceptionDetails")) {
        node_fail_with_thrown(node, value, error);
    } else if (end) {
        evaluated->text = format_text("%.*s", (int)(end - text), text);
        evaluated->json = copy_text(end + 1);
    } else {
        fail(error, "the expression's value cannot be read");
    }
    json_decref(result);
    return evaluated->text;
}

bool node_query_evaluate(struct target *target, const struct evaluation *evaluation,
                         struct evaluated *evaluated, struct error *error)
{
    struct node_target *node = node_target(target);
    if (!node_prepare_inspection(node, false, error))
        return false;
    const json_t *frame = node_call_frame(node, evaluation->frame.index, error);
    if (!frame)
        return false;
    char *request = inspector_request_text(
        "Debugger.evaluateOnCallFrame",
        json_pack("{sO* so}", "callFrameId", json_object_get(frame, "callFrameId"), "expression",
                  json_take_text(marked_code(target, frame, evaluation->expression))));
    char *answer = NULL;
    struct replica *copy = evaluation_begin(node_present(node)->inspection, error);
    bool is_answered = copy && inspector_ask(copy, request, &answer, (struct observer){0}, error);
    bool is_read = copy && evaluation_end(copy, is_answered, error) &&
                   read_answer(node, answer, evaluated, error);
    free(answer);
    free(request);
    return is_read;
}
