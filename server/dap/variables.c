// What an editor can open: scopes, objects, pages of an array, and getters.
//
// A handle has the `object` that V8 gave, the `frame` that it was found in, and the `expression`
// that gives it there, if one is known. A scope's has `scope`. A getter's has its `name` and the
// function as `getter`. A prototype's has the `heir` that its getters are to be called on.
#include "server/dap/adapter.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// For an editor that asks for no page.
enum { MOST_ITEMS = 10000 };

static int add_handle(struct adapter *adapter, json_t *handle)
{
    json_array_append_new(adapter->handles, handle);
    return (int)json_array_size(adapter->handles);
}

static json_t *handle_for(const json_t *object, const char *expression, size_t frame)
{
    return json_pack("{sO* ss* si}", "object", object, "expression", expression, "frame",
                     (int)frame);
}

static json_t *find_handle(const struct adapter *adapter, const json_t *arguments)
{
    return json_array_get(adapter->handles,
                          (size_t)int_member(arguments, "variablesReference") - 1);
}

int scope_handle(struct adapter *adapter, const json_t *scope, size_t frame)
{
    json_t *handle = handle_for(json_object_get(scope, "object"), NULL, frame);
    json_object_set(handle, "scope", json_object_get(scope, "type"));
    return add_handle(adapter, handle);
}

// V8 describes one as "Array(3)". Gives -1 for anything else.
static json_int_t length_of(const json_t *value)
{
    const char *kind = string_member(value, "subtype"), *text = string_member(value, "description");
    bool is_array = kind && (!strcmp(kind, "array") || !strcmp(kind, "typedarray"));
    return is_array && text && strrchr(text, '(') ? strtoll(strrchr(text, '(') + 1, NULL, 10) : -1;
}

json_t *with_value(struct adapter *adapter, json_t *fields, const char *text_name,
                   const json_t *value, const char *expression, size_t frame)
{
    const char *kind = string_member(value, "className");
    bool opens = kind && string_member(value, "objectId");
    json_object_set_new(fields, text_name, json_take_text(value_text(value, false)));
    json_object_set(fields, "type", json_object_get(value, kind ? "className" : "type"));
    json_object_set_new(
        fields, "variablesReference",
        json_integer(opens ? add_handle(adapter, handle_for(value, expression, frame)) : 0));
    if (length_of(value) > 0)
        json_object_set_new(fields, "indexedVariables", json_integer(length_of(value)));
    return fields;
}

static bool is_identifier(const char *name)
{
    for (const char *at = name + (*name == '#'); *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("_$", *at) && isascii(*at))
            return false;
    return *name && !isdigit((unsigned char)*name);
}

static const char *expression_for(struct adapter *adapter, const json_t *handle, const char *name)
{
    const char *owner = string_member(handle, "expression");
    if (json_object_get(handle, "scope"))
        return is_identifier(name) ? name : NULL;
    if (!owner || starts_with(name, "[["))
        return NULL;
    if (adapter->session->scene.jvm && *name == '[') // a range of the array
        return owner;
    if (is_identifier(name))
        return keep_text(adapter, format_text("%s.%s", owner, name));
    bool is_index = *name && !name[strspn(name, "0123456789")] && (*name != '0' || !name[1]);
    const char *key = is_index ? name : keep_text(adapter, json_finish(json_string(name)));
    return keep_text(adapter, format_text("%s[%s]", owner, key));
}

const char *member_expression(struct adapter *adapter, const json_t *arguments, size_t *frame)
{
    const json_t *handle = find_handle(adapter, arguments);
    const char *name = string_member(arguments, "name");
    *frame = (size_t)int_member(handle, "frame");
    return handle && name ? expression_for(adapter, handle, name) : NULL;
}

static json_t *heir_of(const json_t *handle)
{
    return json_object_get(handle, json_object_get(handle, "heir") ? "heir" : "object");
}

static json_t *describe_getter(struct adapter *adapter, const json_t *owner, json_t *getter,
                               json_t *fields)
{
    json_t *handle = handle_for(heir_of(owner), string_member(fields, "evaluateName"),
                                (size_t)int_member(owner, "frame"));
    json_object_set(handle, "name", json_object_get(fields, "name"));
    json_object_set(handle, "getter", json_object_get(getter, "objectId"));
    json_object_update_new(fields, json_pack("{ss si s{sb}}", "value", "(…)", "variablesReference",
                                             add_handle(adapter, handle), "presentationHint",
                                             "lazy", true));
    return fields;
}

static json_t *describe_variable(struct adapter *adapter, const json_t *owner, const char *name,
                                 const char *expression, const json_t *value)
{
    return with_value(adapter, json_pack("{ss ss*}", "name", name, "evaluateName", expression),
                      "value", value, expression, (size_t)int_member(owner, "frame"));
}

static json_t *describe_property(struct adapter *adapter, const json_t *owner, const char *name,
                                 const json_t *property)
{
    const char *expression =
        json_object_get(property, "symbol") ? NULL : expression_for(adapter, owner, name);
    json_t *getter = json_object_get(property, "get");
    if (string_member(getter, "objectId"))
        return describe_getter(adapter, owner, getter,
                               json_pack("{ss ss*}", "name", name, "evaluateName", expression));
    json_t *fields =
        describe_variable(adapter, owner, name, expression, json_object_get(property, "value"));
    if (!strcmp(name, "[[Prototype]]"))
        json_object_set(find_handle(adapter, fields), "heir", heir_of(owner));
    return fields;
}

static bool add_properties(struct adapter *adapter, json_t *variables, const json_t *handle,
                           const json_t *object, bool only_named)
{
    static const char *const lists[] = {"result", "privateProperties", "internalProperties"};
    const json_t *found =
        call(adapter, "Runtime.getProperties",
             json_pack("{sO* sb sb sb}", "objectId", json_object_get(object, "objectId"),
                       "ownProperties", true, "generatePreview", true, "nonIndexedPropertiesOnly",
                       only_named));
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        json_t *property;
        size_t index;
        json_array_foreach (json_object_get(found, lists[i]), index, property) {
            const char *name = string_member(property, "name");
            if (name)
                json_array_append_new(variables,
                                      describe_property(adapter, handle, name, property));
        }
    }
    return found;
}

// What a function gives with the handle's object as `this`. Takes `arguments`.
static const json_t *apply(struct adapter *adapter, const json_t *handle, const char *function,
                           json_t *arguments)
{
    const json_t *object = json_object_get(handle, "object");
    return json_object_get(
        call(adapter, "Runtime.callFunctionOn",
             json_pack("{sO* ss so sb}", "objectId", json_object_get(object, "objectId"),
                       "functionDeclaration", function, "arguments", arguments, "generatePreview",
                       true)),
        "result");
}

static bool add_page(struct adapter *adapter, json_t *variables, const json_t *handle,
                     const json_t *arguments)
{
    static const char slice[] = "function (at, count) {"
                                "  const page = { __proto__: null };"
                                "  for (; count-- > 0 && at < this.length; at++) {"
                                "    const item = Object.getOwnPropertyDescriptor(this, at);"
                                "    if (item) Object.defineProperty(page, at, item);"
                                "  }"
                                "  return page;"
                                "}";
    int count = int_member(arguments, "count");
    const json_t *page =
        apply(adapter, handle, slice,
              json_pack("[{si} {si}]", "value", int_member(arguments, "start"), "value",
                        count > 0 && count < MOST_ITEMS ? count : MOST_ITEMS));
    return page && add_properties(adapter, variables, handle, page, false);
}

static void add_frame_values(struct adapter *adapter, json_t *variables, const json_t *handle)
{
    const json_t *frame = json_array_get(adapter->frames, (size_t)int_member(handle, "frame"));
    if (string_member(json_object_get(frame, "this"), "objectId"))
        json_array_append_new(variables, describe_variable(adapter, handle, "this", "this",
                                                           json_object_get(frame, "this")));
    if (json_object_get(frame, "returnValue"))
        json_array_append_new(variables, describe_variable(adapter, handle, "Return value", NULL,
                                                           json_object_get(frame, "returnValue")));
}

static bool add_members(struct adapter *adapter, json_t *variables, const json_t *handle,
                        const json_t *arguments)
{
    const json_t *object = json_object_get(handle, "object");
    const char *getter = string_member(handle, "getter"),
               *filter = string_member(arguments, "filter");
    if (getter) {
        const json_t *value =
            apply(adapter, handle, "function (getter) { return getter.call(this) }",
                  json_pack("[{ss}]", "objectId", getter));
        if (value)
            json_array_append_new(variables,
                                  describe_variable(adapter, handle, string_member(handle, "name"),
                                                    string_member(handle, "expression"), value));
        return value;
    }
    bool is_array = length_of(object) >= 0, is_paged = int_member(arguments, "count") > 0;
    if (is_array && !starts_with(filter, "named") &&
        !add_page(adapter, variables, handle, arguments))
        return false;
    if (starts_with(filter, "indexed") || (is_array && is_paged && !filter))
        return true;
    bool fine = add_properties(adapter, variables, handle, object, is_array);
    if (starts_with(string_member(handle, "scope"), "local"))
        add_frame_values(adapter, variables, handle);
    return fine;
}

static bool list_variables(struct adapter *adapter, const json_t *arguments)
{
    const json_t *handle = find_handle(adapter, arguments);
    json_t *variables = (json_t *)keep(adapter, json_array());
    if (!handle)
        return fail(&adapter->error, "that value belongs to an earlier pause");
    return add_members(adapter, variables, handle, arguments) &&
           respond(adapter, json_pack("{sO}", "variables", variables));
}

const struct command variable_commands[] = {{"variables", list_variables}, {0}};
