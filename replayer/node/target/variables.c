// Opens scopes, objects, pages of an array, and getters.
#include "replayer/node/target/values.h"

#include "base/json_text.h"

#include <stdlib.h>

// This many elements are given to a caller that asks for more, or names no count.
enum { MOST_ELEMENTS = 10000 };

struct listing {
    struct node_target *node;
    const json_t *meaning; // of the reference that is being opened
    variable_list *variables;
};

static void add_variable(struct listing listing, const char *name, const json_t *object)
{
    struct variable variable = {.name = copy_text(name),
                                .value = node_value(listing.node, object, NULL)};
    ARRAY_PUSH(listing.variables, variable);
}

static struct value property_value(struct listing listing, const char *name, const json_t *property)
{
    const json_t *heir =
        json_object_get(listing.meaning, "heir") ?: json_object_get(listing.meaning, "object");
    const char *getter = string_member(json_object_get(property, "get"), "objectId");
    if (!getter)
        return node_value(listing.node, json_object_get(property, "value"),
                          text_is(name, "[[Prototype]]") ? heir : NULL);
    json_t *meaning = json_pack("{sO* ss ss}", "object", heir, "getter", getter, "name", name);
    return (struct value){
        .kind = VALUE_UNEVALUATED,
        .text = copy_text("(…)"),
        .plain = copy_text("(…)"),
        .reference = node_add_reference(listing.node, meaning),
    };
}

static bool add_properties(struct listing listing, const json_t *object, bool only_named,
                           struct error *error)
{
    static const char *const lists[] = {"result", "privateProperties", "internalProperties"};
    json_t *params = json_pack("{sO* sb sb sb}", "objectId", json_object_get(object, "objectId"),
                               "ownProperties", true, "generatePreview", true,
                               "nonIndexedPropertiesOnly", only_named);
    json_t *found = node_inspect(listing.node, "Runtime.getProperties", params, false, error);
    if (!found)
        return false;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        json_t *property;
        size_t index;
        json_array_foreach (json_object_get(found, lists[i]), index, property) {
            const char *name = string_member(property, "name");
            if (!name)
                continue;
            struct variable variable = {
                .name = copy_text(name),
                .value = property_value(listing, name, property),
                .has_no_expression = json_object_get(property, "symbol"),
            };
            ARRAY_PUSH(listing.variables, variable);
        }
    }
    json_decref(found);
    return true;
}

// Calls a function with the opened object as `this`, and gives V8's answer. It takes `arguments`.
static json_t *call_function(struct listing listing, const char *function, json_t *arguments,
                             struct error *error)
{
    const json_t *id = json_object_get(json_object_get(listing.meaning, "object"), "objectId");
    json_t *params = json_pack("{sO* ss so sb}", "objectId", id, "functionDeclaration", function,
                               "arguments", arguments, "generatePreview", true);
    return node_inspect(listing.node, "Runtime.callFunctionOn", params, false, error);
}

// V8 can only list all of an array, so the page is first copied to an object of its own.
static bool add_elements(struct listing listing, struct variable_filter filter, struct error *error)
{
    static const char slice[] = "function (at, count) {"
                                "  const page = { __proto__: null };"
                                "  for (; count-- > 0 && at < this.length; at++) {"
                                "    const item = Object.getOwnPropertyDescriptor(this, at);"
                                "    if (item) Object.defineProperty(page, at, item);"
                                "  }"
                                "  return page;"
                                "}";
    json_int_t count =
        filter.count > 0 && filter.count < MOST_ELEMENTS ? filter.count : MOST_ELEMENTS;
    json_t *arguments = json_pack("[{sI} {sI}]", "value", (json_int_t)filter.first, "value", count);
    json_t *page = call_function(listing, slice, arguments, error);
    bool fine = page && add_properties(listing, json_object_get(page, "result"), false, error);
    json_decref(page);
    return fine;
}

// If the getter throws, its value is what it threw.
static bool add_getter_value(struct listing listing, const char *getter, struct error *error)
{
    json_t *answer = call_function(listing, "function (getter) { return getter.call(this) }",
                                   json_pack("[{ss}]", "objectId", getter), error);
    if (!answer)
        return false;
    add_variable(listing, string_member(listing.meaning, "name"),
                 json_object_get(answer, "result"));
    json_decref(answer);
    return true;
}

static bool add_frame_values(struct listing listing, size_t index, struct error *error)
{
    const json_t *frame = node_call_frame(listing.node, index, error);
    if (string_member(json_object_get(frame, "this"), "objectId"))
        add_variable(listing, "this", json_object_get(frame, "this"));
    if (json_object_get(frame, "returnValue"))
        add_variable(listing, "Return value", json_object_get(frame, "returnValue"));
    return frame;
}

static bool add_members(struct listing listing, struct variable_filter filter, struct error *error)
{
    const char *getter = string_member(listing.meaning, "getter");
    if (getter)
        return add_getter_value(listing, getter, error);
    const json_t *object = json_object_get(listing.meaning, "object");
    bool is_array = node_array_length(object) >= 0;
    if (is_array && !filter.skips_elements && !add_elements(listing, filter, error))
        return false;
    if (filter.skips_named)
        return true;
    if (!add_properties(listing, object, is_array, error))
        return false;
    return !json_object_get(listing.meaning, "frame") ||
           add_frame_values(listing, (size_t)int_member(listing.meaning, "frame"), error);
}

bool node_variables(struct target *target, value_reference reference, struct variable_filter filter,
                    variable_list *variables, struct error *error)
{
    struct node_target *node = node_target(target);
    const json_t *meaning = json_array_get(node_present(node)->references, reference - 1);
    if (!meaning)
        return fail_as(error, ERROR_INVALID, "that value belongs to an earlier pause");
    struct listing listing = {.node = node, .meaning = meaning, .variables = variables};
    bool fine = add_members(listing, filter, error);
    if (!fine)
        variable_list_free(variables);
    return fine;
}

char *node_member_expression(const char *owner, const char *name)
{
    if (starts_with(name, "[[")) // V8's own slots cannot be reached from JavaScript
        return NULL;
    if (value_name_is_identifier(name))
        return format_text("%s.%s", owner, name);
    bool is_index = *name && !name[strspn(name, "0123456789")] && (*name != '0' || !name[1]);
    char *key = is_index ? copy_text(name) : json_finish(json_text(name));
    char *expression = format_text("%s[%s]", owner, key);
    free(key);
    return expression;
}
