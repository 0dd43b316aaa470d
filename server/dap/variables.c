// What an editor can open: scopes, objects, pages of an array, and getters. Each remembers the
// expression that leads to it, for copying and for data breakpoints.
#include "server/dap/adapter.h"

#include <stdlib.h>

int dap_add_handle(struct adapter *adapter, struct dap_handle handle)
{
    ARRAY_PUSH(&adapter->handles, handle);
    return (int)adapter->handles.count;
}

const struct dap_handle *dap_find_handle(const struct adapter *adapter, const json_t *arguments)
{
    size_t index = (size_t)int_member(arguments, "variablesReference") - 1;
    return index < adapter->handles.count ? &adapter->handles.items[index] : NULL;
}

void dap_free_handles(struct adapter *adapter)
{
    ARRAY_EACH (handle, &adapter->handles)
        free(handle->expression);
    ARRAY_FREE(&adapter->handles);
}

static int handle_for(struct adapter *adapter, const struct value *value, const char *expression,
                      struct frame_id frame)
{
    if (!value->reference)
        return 0;
    struct dap_handle handle = {
        .kind = value->kind == VALUE_UNEVALUATED ? HANDLE_GETTER
                : value->length                  ? HANDLE_ARRAY
                                                 : HANDLE_OBJECT,
        .reference = value->reference,
        .frame = frame,
        .expression = expression ? copy_text(expression) : NULL,
    };
    return dap_add_handle(adapter, handle);
}

json_t *dap_with_value(struct adapter *adapter, json_t *fields, const char *text_name,
                       const struct value *value, const char *expression, struct frame_id frame)
{
    json_object_set_new(fields, text_name, json_text(value->text));
    if (value->type)
        json_object_set_new(fields, "type", json_text(value->type));
    json_object_set_new(fields, "variablesReference",
                        json_integer(handle_for(adapter, value, expression, frame)));
    if (value->length > 0)
        json_object_set_new(fields, "indexedVariables", json_integer(value->length));
    if (value->kind == VALUE_UNEVALUATED)
        json_object_set_new(fields, "presentationHint", json_pack("{sb}", "lazy", true));
    return fields;
}

char *dap_member_expression(const struct adapter *adapter, const struct dap_handle *owner,
                            const char *name)
{
    if (owner->kind == HANDLE_SCOPE)
        return value_name_is_identifier(name) ? copy_text(name) : NULL;
    if (!owner->expression)
        return NULL;
    if (owner->kind == HANDLE_GETTER) // its one variable is the property itself
        return copy_text(owner->expression);
    return debugger_member_expression(adapter->debugger, owner->expression, name);
}

static json_t *describe_variable(struct adapter *adapter, const struct dap_handle *owner,
                                 const struct variable *variable)
{
    char *expression =
        variable->has_no_expression ? NULL : dap_member_expression(adapter, owner, variable->name);
    json_t *fields = json_pack("{so so*}", "name", json_text(variable->name), "evaluateName",
                               expression ? json_text(expression) : NULL);
    dap_with_value(adapter, fields, "value", &variable->value, expression, owner->frame);
    free(expression);
    return fields;
}

// An editor that asks for a page of an array wants only elements, even if it names no filter.
static struct variable_filter filter_of(const json_t *arguments, const struct dap_handle *owner)
{
    const char *kind = string_member(arguments, "filter");
    int first = int_member(arguments, "start"), count = int_member(arguments, "count");
    bool is_page = !kind && count > 0 && owner->kind == HANDLE_ARRAY;
    return (struct variable_filter){
        .skips_elements = text_is(kind, "named"),
        .skips_named = text_is(kind, "indexed") || is_page,
        .first = first > 0 ? first : 0,
        .count = count > 0 ? count : 0,
    };
}

static bool list_variables(struct adapter *adapter, struct dap_request *request)
{
    if (int_member(request->arguments, "variablesReference") >= DAP_FIRST_ENTRY_REFERENCE)
        return dap_list_entry(adapter, request);
    const struct dap_handle *found = dap_find_handle(adapter, request->arguments);
    if (!found)
        return fail_as(&request->error, ERROR_INVALID, "that value belongs to an earlier pause");
    struct dap_handle owner = *found; // the list of handles may move as it grows
    variable_list variables = {0};
    if (!debugger_variables(adapter->debugger, owner.reference,
                            filter_of(request->arguments, &owner), &variables, &request->error)) {
        variable_list_free(&variables);
        return false;
    }
    json_t *described = json_array();
    ARRAY_EACH (variable, &variables)
        json_array_append_new(described, describe_variable(adapter, &owner, variable));
    variable_list_free(&variables);
    return dap_respond(adapter, request, json_pack("{so}", "variables", described));
}

const struct dap_command dap_variable_commands[] = {
    {.name = "variables", .handle = list_variables},
    {0},
};
