// Lets requests about the present use names as they were written. Every frontend's questions come
// this way, whether they pass through to V8 or are made by the target.
#include "base/json_text.h"
#include "replayer/node/target/target.h"

#include <stdlib.h>

// V8's object for a scope is only a copy of its variables, so it can be changed to suit the user.
// Each step of the plan is a variable, and then a name and a property for all that it stands for.
// Nothing here may use a method that the program could have replaced.
static const char renaming[] = "function (plan) {"
                               "  const values = { __proto__: null };"
                               "  for (let i = 0; i < plan.length; i++) {"
                               "    const step = plan[i];"
                               "    for (let at = 1; at < step.length; at += 2)"
                               "      try {"
                               "        const value = this[step[0]], member = step[at + 1];"
                               "        if (member === null) values[step[at]] = value;"
                               "        else if (member in value) values[step[at]] = value[member];"
                               "      } catch {}"
                               "    delete this[step[0]];"
                               "  }"
                               "  for (const name in values) this[name] = values[name];"
                               "}";

static struct location location_of(const json_t *frame)
{
    return inspector_location(json_object_get(frame, "location"));
}

static const json_t *find_frame(struct node_target *node, const char *id)
{
    json_t *frame;
    size_t index;
    json_array_foreach (json_object_get(node_pause(node), "callFrames"), index, frame)
        if (id && text_is(string_member(frame, "callFrameId"), id))
            return frame;
    return NULL;
}

// Gives the request with that parameter compiled, or NULL if that changes nothing.
static char *compile_parameter(struct node_target *node, const struct inspector_request *request,
                               const char *name)
{
    const char *written = string_member(request->params, name);
    const json_t *frame = find_frame(node, string_member(request->params, "callFrameId"));
    if (!written || !frame)
        return NULL;
    char *compiled = node_compile_expression(&node->base, location_of(frame), written),
         *text = NULL;
    if (!text_is(compiled, written)) {
        json_t *params = json_deep_copy(request->params);
        json_object_set_new(params, name, json_text(compiled));
        text = json_finish(json_pack("{sI ss so}", "id", request->id, "method", request->method,
                                     "params", params));
    }
    free(compiled);
    return text;
}

char *node_compile_request(struct node_target *node, const struct inspector_request *request)
{
    const char *name = text_is(request->method, "Debugger.evaluateOnCallFrame") ? "expression"
                       : text_is(request->method, "Debugger.setVariableValue")  ? "variableName"
                                                                                : NULL;
    return name && node_has_maps(&node->base) ? compile_parameter(node, request, name) : NULL;
}

// Scopes

// Gives NULL if the variable stays as it is.
static json_t *plan_step(struct names *names, const json_t *frame, const json_t *scope,
                         const char *variable)
{
    struct spot spot = location_of(frame).spot;
    const json_t *end = json_object_get(scope, "endLocation");
    written_name_list list =
        names_of_variable(names, spot, end ? inspector_spot(end) : spot, variable);
    bool stays = list.count == 1 && !list.items->member && text_is(list.items->name, variable);
    json_t *step = stays ? NULL : json_pack("[o]", json_text(variable));
    for (size_t i = 0; step && i < list.count; i++) {
        json_array_append_new(step, json_text(list.items[i].name));
        json_array_append_new(step,
                              list.items[i].member ? json_text(list.items[i].member) : json_null());
    }
    written_name_list_free(&list);
    return step;
}

static bool rename_variables(struct node_target *node, const json_t *frame, const json_t *scope,
                             const char *id, struct error *error)
{
    struct names *names = node_names(&node->base, location_of(frame).script);
    if (!names)
        return true;
    json_t *found =
        node_inspect(node, "Runtime.getProperties",
                     json_pack("{ss sb}", "objectId", id, "ownProperties", true), false, error);
    if (!found)
        return false;
    json_t *plan = json_array(), *property;
    size_t index;
    json_array_foreach (json_object_get(found, "result"), index, property) {
        json_t *step = plan_step(names, frame, scope, string_member(property, "name") ?: "");
        if (step)
            json_array_append_new(plan, step);
    }
    json_decref(found);
    json_t *answer =
        !json_array_size(plan)
            ? json_null()
            : node_inspect(node, "Runtime.callFunctionOn",
                           json_pack("{ss ss s[{sO}] sb}", "objectId", id, "functionDeclaration",
                                     renaming, "arguments", "value", plan, "silent", true),
                           false, error);
    bool is_renamed = answer;
    json_decref(answer);
    json_decref(plan);
    return is_renamed;
}

// The global scope and that of a `with` are the program's own objects.
static json_t *find_scope(const json_t *frame, const char *id)
{
    json_t *scope;
    size_t index;
    json_array_foreach (json_object_get(frame, "scopeChain"), index, scope) {
        const char *type = string_member(scope, "type");
        if (text_is(string_member(json_object_get(scope, "object"), "objectId"), id))
            return text_is(type, "global") || text_is(type, "with") || text_is(type, "script")
                       ? NULL
                       : scope;
    }
    return NULL;
}

bool node_rename_scope(struct node_target *node, const struct inspector_request *request,
                       struct error *error)
{
    const char *id = string_member(request->params, "objectId");
    if (!id || !node_has_maps(&node->base))
        return true;
    json_t *frame;
    size_t index;
    json_array_foreach (json_object_get(node_pause(node), "callFrames"), index, frame) {
        json_t *scope = find_scope(frame, id);
        if (!scope || flag_member(scope, "isRenamed"))
            continue;
        json_object_set_new(scope, "isRenamed", json_true());
        bool is_renamed = rename_variables(node, frame, scope, id, error);
        json_object_set_new(scope, "isRenamed", json_boolean(is_renamed));
        return is_renamed;
    }
    return true;
}
