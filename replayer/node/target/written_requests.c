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

// A scope in the pause gains this member when it is renamed. It maps written names to variables.
#define VARIABLES "variables"

static struct location location_of(const json_t *frame)
{
    return inspector_location(json_object_get(frame, "location"));
}

static const json_t *find_frame(struct node_target *node, const char *id)
{
    json_t *frame;
    size_t index;
    json_array_foreach (json_object_get(node_pause(node), "callFrames"), index, frame)
        if (text_is(string_member(frame, "callFrameId"), id))
            return frame;
    return NULL;
}

static bool is_mapped_by_client(struct node_target *node, const struct inspector_request *request,
                                const json_t *frame, const char *name)
{
    struct location location = location_of(frame);
    return request->maps_names &&
           names_is_renamed(node_names(&node->base, location.script), location.spot, name);
}

// Gives NULL unless the scope has a variable of its own that has been given this name.
static const char *variable_named(const json_t *scope, const char *name)
{
    return string_member(json_object_get(scope, VARIABLES), name);
}

// Gives NULL if that would change nothing.
static char *with_parameter(const struct inspector_request *request, const char *name,
                            const char *value)
{
    if (!value || text_is(string_member(request->params, name), value))
        return NULL;
    json_t *params = json_deep_copy(request->params);
    json_object_set_new(params, name, json_text(value));
    return json_finish(
        json_pack("{sI ss so}", "id", request->id, "method", request->method, "params", params));
}

char *node_compile_request(struct node_target *node, const struct inspector_request *request)
{
    const char *id = string_member(request->params, "callFrameId"),
               *expression = string_member(request->params, "expression"),
               *name = string_member(request->params, "variableName");
    const json_t *frame = id && node_has_maps(&node->base) ? find_frame(node, id) : NULL;
    if (frame && name && !is_mapped_by_client(node, request, frame, name)) {
        const json_t *scope = json_array_get(json_object_get(frame, "scopeChain"),
                                             (size_t)int_member(request->params, "scopeNumber"));
        return with_parameter(request, "variableName", variable_named(scope, name));
    }
    if (!frame || !expression)
        return NULL;
    char *compiled =
        node_compile_expression(&node->base, location_of(frame), expression, request->maps_names);
    char *text = with_parameter(request, "expression", compiled);
    free(compiled);
    return text;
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
        if (!list.items[i].member)
            json_object_set_new(json_object_get(scope, VARIABLES), list.items[i].name,
                                json_text(variable));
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

// Gives NULL if the request is about no scope that may have other names.
static json_t *scope_asked_about(struct node_target *node, const struct inspector_request *request,
                                 json_t **frame)
{
    const char *id = string_member(request->params, "objectId");
    if (!id || !node_has_maps(&node->base))
        return NULL;
    size_t index;
    json_array_foreach (json_object_get(node_pause(node), "callFrames"), index, *frame) {
        json_t *scope = find_scope(*frame, id);
        if (scope)
            return scope;
    }
    return NULL;
}

bool node_rename_scope(struct node_target *node, const struct inspector_request *request,
                       struct error *error)
{
    json_t *frame, *scope = scope_asked_about(node, request, &frame);
    if (!scope || json_object_get(scope, VARIABLES))
        return true;
    json_object_set_new(scope, VARIABLES, json_object());
    if (rename_variables(node, frame, scope, string_member(request->params, "objectId"), error))
        return true;
    json_object_del(scope, VARIABLES);
    return false;
}

// A client that maps names would rename a written `e` too, if the compiled code has an `e`. So it
// gets the name of that variable, which it maps to `e` itself. An import has none, and is left out.
char *node_suit_answer(struct node_target *node, const struct inspector_request *request,
                       char *answer)
{
    json_t *frame, *scope = request->maps_names ? scope_asked_about(node, request, &frame) : NULL;
    if (!scope)
        return answer;
    json_t *parsed = json_parse_loosely(answer);
    json_t *properties = json_object_get(json_object_get(parsed, "result"), "result");
    bool has_changed = false;
    for (size_t i = json_array_size(properties); i--;) {
        json_t *property = json_array_get(properties, i);
        const char *name = string_member(property, "name");
        if (!name || !is_mapped_by_client(node, request, frame, name))
            continue;
        has_changed = true;
        if (variable_named(scope, name))
            json_object_set_new(property, "name", json_text(variable_named(scope, name)));
        else
            json_array_remove(properties, i);
    }
    if (!has_changed) {
        json_decref(parsed);
        return answer;
    }
    free(answer);
    return json_finish(parsed);
}
