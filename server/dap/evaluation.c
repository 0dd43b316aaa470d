// The debug console, watches and hovers.
#include "server/dap/adapter.h"

#include <ctype.h>
#include <string.h>

// Only the group "console" has the commands that move.
static const json_t *evaluate_in(struct adapter *adapter, const json_t *frame,
                                 const char *expression, json_t *options)
{
    json_object_update_new(options, json_pack("{sO so}", "callFrameId",
                                              json_object_get(frame, "callFrameId"), "expression",
                                              json_text(expression)));
    const json_t *answer = call(adapter, "Debugger.evaluateOnCallFrame", options);
    const json_t *result = json_object_get(answer, "result");
    if (!json_object_get(answer, "exceptionDetails"))
        return result;
    const char *text = keep_text(adapter, value_text(result, true)),
               *stack = strstr(text, "\n    at ");
    fail(&adapter->error, "%.*s", (int)(stack ? (size_t)(stack - text) : strlen(text)), text);
    return NULL;
}

static bool evaluate_expression(struct adapter *adapter, const json_t *arguments)
{
    const char *expression = string_member(arguments, "expression"),
               *context = string_member(arguments, "context");
    size_t number;
    const json_t *frame = chosen_frame(adapter, arguments, &number);
    if (!frame || !expression)
        return frame && fail(&adapter->error, "evaluate needs an expression");
    bool typed = starts_with(context, "repl");
    const json_t *value =
        evaluate_in(adapter, frame, expression,
                    json_pack("{ss sb sb}", "objectGroup", typed ? "console" : "watch",
                              "includeCommandLineAPI", typed, "generatePreview", true));
    if (!value)
        return false;
    json_t *body = with_value(adapter, json_object(), "result", value, expression, number);
    if (starts_with(context, "clipboard"))
        json_object_set_new(body, "result", json_take_text(value_text(value, true)));
    return respond(adapter, body);
}

// `names` is an object that serves as a set.
static void add_names_in(struct adapter *adapter, json_t *names, const json_t *object,
                         const char *type)
{
    const json_t *found =
        call(adapter, "Runtime.getProperties",
             json_pack("{sO* sb}", "objectId", json_object_get(object, "objectId"), "ownProperties",
                       true));
    json_t *property;
    size_t index;
    json_array_foreach (json_object_get(found, "result"), index, property)
        json_object_set_new(names, string_member(property, "name"), json_string(type));
}

static void add_members_of(struct adapter *adapter, json_t *names, const json_t *frame,
                           const char *owner)
{
    static const char listing[] =
        "(o => { const names = []; if (typeof o == 'string') o = '';"
        "  for (o = Object(o); o; o = Object.getPrototypeOf(o))"
        "    if (!(o.length > 1000)) names.push(...Object.getOwnPropertyNames(o));"
        "  return names; })";
    if (adapter->session->scene.jvm) {
        add_names_in(adapter, names, evaluate_in(adapter, frame, owner, json_object()), "field");
        return;
    }
    const json_t *list =
        evaluate_in(adapter, frame, keep_text(adapter, format_text("%s(%s)", listing, owner)),
                    json_pack("{sb}", "returnByValue", true));
    json_t *name;
    size_t index;
    json_array_foreach (json_object_get(list, "value"), index, name)
        json_object_set_new(names, json_string_value(name), json_string("property"));
}

static void add_names_in_scope(struct adapter *adapter, json_t *names, const json_t *frame)
{
    json_t *scope;
    size_t i;
    json_array_foreach (json_object_get(frame, "scopeChain"), i, scope)
        add_names_in(adapter, names, json_object_get(scope, "object"), "variable");
    for (i = 0; command_name(i); i++)
        json_object_set_new(names, keep_text(adapter, format_text("$%s", command_name(i))),
                            json_string("function"));
}

// The names and dots just before the cursor, whose column counts UTF-16 units.
static char *chain_before(const char *text, struct spot cursor)
{
    for (; cursor.line > 0 && strchr(text, '\n'); cursor.line--)
        text = strchr(text, '\n') + 1;
    const char *end = text;
    for (; *end && (cursor.column > 0 || !utf16_units(*end)); end++)
        cursor.column -= utf16_units(*end);
    const char *start = end;
    while (start > text &&
           (isalnum((unsigned char)start[-1]) || strchr("_$.", start[-1]) || !isascii(start[-1])))
        start--;
    return format_text("%.*s", (int)(end - start), start);
}

static bool complete(struct adapter *adapter, const json_t *arguments)
{
    const char *text = string_member(arguments, "text"), *name;
    const json_t *frame = chosen_frame(adapter, arguments, &(size_t){0});
    if (!frame || !text)
        return frame && fail(&adapter->error, "completions needs a text");
    const char *chain =
        keep_text(adapter, chain_before(text, spot_from_editor(adapter, arguments)));
    const char *dot = strrchr(chain, '.'), *begun = dot ? dot + 1 : chain;
    json_t *names = json_object(), *targets = json_array(), *type;
    if (dot)
        add_members_of(adapter, names, frame,
                       keep_text(adapter, format_text("%.*s", (int)(dot - chain), chain)));
    else
        add_names_in_scope(adapter, names, frame);
    json_object_foreach (names, name, type)
        if (starts_with(name, begun) && !isdigit((unsigned char)*name))
            json_array_append_new(targets, json_pack("{ss sO}", "label", name, "type", type));
    json_decref(names);
    return respond(adapter, json_pack("{so}", "targets", targets));
}

const struct command evaluation_commands[] = {
    {"evaluate", evaluate_expression}, {"completions", complete}, {0}};
