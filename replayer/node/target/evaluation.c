// Evaluates expressions in a frame, and lists the names that could complete one.
#include "replayer/node/target/values.h"

#include "base/json_text.h"

#include <stdlib.h>

// The error's stack is left out, since it only shows the evaluation itself.
void node_fail_with_thrown(struct node_target *node, const json_t *thrown, struct error *error)
{
    struct value value = node_value(node, thrown, NULL);
    char *stack = strstr(value.plain, "\n    at ");
    if (stack)
        *stack = 0;
    fail_as(error, ERROR_INVALID, "%s", value.plain);
    value_free(&value);
}

// Gives V8's answer, whose `result` is the value. `form` is the option that says how to give it.
static json_t *evaluate(struct node_target *node, struct evaluation evaluation, const char *form,
                        struct error *error)
{
    const json_t *frame = node_call_frame(node, evaluation.frame.index, error);
    if (!frame)
        return NULL;
    bool typed = evaluation.is_typed_by_user;
    json_t *params =
        json_pack("{sO* so ss sb sb sb}", "callFrameId", json_object_get(frame, "callFrameId"),
                  "expression", json_text(evaluation.expression), "objectGroup",
                  typed ? "console" : "watch", "includeCommandLineAPI", typed, "throwOnSideEffect",
                  evaluation.forbids_effects, form, true);
    const char *method = evaluation.is_global ? "Runtime.evaluate" : "Debugger.evaluateOnCallFrame";
    json_t *answer = node_inspect(node, method, params, typed, error);
    if (!json_object_get(answer, "exceptionDetails"))
        return answer;
    node_fail_with_thrown(node, json_object_get(answer, "result"), error);
    json_decref(answer);
    return NULL;
}

bool node_evaluate(struct target *target, struct evaluation evaluation, struct value *value,
                   struct error *error)
{
    struct node_target *node = node_target(target);
    json_t *answer = evaluate(node, evaluation, "generatePreview", error);
    if (!answer)
        return false;
    *value = node_value(node, json_object_get(answer, "result"), NULL);
    json_decref(answer);
    return true;
}

static bool add_member_names(struct node_target *node, struct evaluation owner, text_list *names,
                             struct error *error)
{
    // The indexes of a long string or array would take long to list, and cannot follow a dot.
    static const char listing[] =
        "(o => { const names = []; if (typeof o == 'string') o = '';"
        "  for (o = Object(o); o; o = Object.getPrototypeOf(o))"
        "    if (!(o.length > 1000)) names.push(...Object.getOwnPropertyNames(o));"
        "  return names; })";
    char *expression = format_text("%s(%s)", listing, owner.expression);
    owner.expression = expression;
    json_t *answer = evaluate(node, owner, "returnByValue", error), *name;
    free(expression);
    if (!answer)
        return false;
    size_t index;
    json_array_foreach (json_object_get(json_object_get(answer, "result"), "value"), index, name)
        if (json_is_string(name))
            ARRAY_PUSH(names, copy_text(json_string_value(name)));
    json_decref(answer);
    return true;
}

static bool add_names_in_scope(struct node_target *node, const json_t *scope, text_list *names,
                               struct error *error)
{
    const json_t *id = json_object_get(json_object_get(scope, "object"), "objectId");
    json_t *params = json_pack("{sO* sb}", "objectId", id, "ownProperties", true);
    json_t *found = node_inspect(node, "Runtime.getProperties", params, false, error), *property;
    if (!found)
        return false;
    size_t index;
    json_array_foreach (json_object_get(found, "result"), index, property)
        if (string_member(property, "name"))
            ARRAY_PUSH(names, copy_text(string_member(property, "name")));
    json_decref(found);
    return true;
}

bool node_member_names(struct target *target, struct evaluation owner, text_list *names,
                       struct error *error)
{
    struct node_target *node = node_target(target);
    if (owner.is_global && !owner.expression)
        owner.expression = "globalThis";
    if (owner.expression)
        return add_member_names(node, owner, names, error);
    const json_t *frame = node_call_frame(node, owner.frame.index, error);
    const json_t *scopes = json_object_get(frame, "scopeChain");
    bool fine = frame;
    for (size_t i = 0; fine && i < json_array_size(scopes); i++)
        fine = add_names_in_scope(node, json_array_get(scopes, i), names, error);
    return fine;
}
