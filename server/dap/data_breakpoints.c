// Data breakpoints, which are the debugger's watchpoints. One follows what an expression named at
// the stop where it was chosen, so its `dataId` is "POINT THREAD.FRAME EXPRESSION".
#include "server/dap/adapter.h"

#include <stdlib.h>

// Gives the expression that a request asks about, to be freed; or NULL.
static char *chosen_expression(struct adapter *adapter, struct dap_request *request,
                               struct frame_id *frame)
{
    const char *name = string_member(request->arguments, "name");
    const struct dap_handle *owner = dap_find_handle(adapter, request->arguments);
    char *expression = NULL;
    if (!int_member(request->arguments, "variablesReference")) {
        if (!dap_chosen_frame(adapter, request, frame))
            return NULL;
        expression = name ? copy_text(name) : NULL;
    } else if (owner && name) {
        *frame = owner->frame;
        expression = dap_member_expression(adapter, owner, name);
    }
    if (!expression)
        fail_as(&request->error, ERROR_INVALID, "no expression leads to that from a frame");
    return expression;
}

static json_t *describe_offer(struct new_watchpoint watchpoint)
{
    char point[POINT_SIZE];
    point_format(watchpoint.point, point);
    char *id = format_text("%s %d.%zu %s", point, watchpoint.frame.thread, watchpoint.frame.index,
                           watchpoint.expression);
    return json_pack("{so so s[s] sb}", "dataId", json_take_text(id), "description",
                     json_text(watchpoint.expression), "accessTypes", "write", "canPersist", false);
}

static bool offer_data_breakpoint(struct adapter *adapter, struct dap_request *request)
{
    struct new_watchpoint watchpoint = {.client = adapter->client,
                                        .point = debugger_present(adapter->debugger)->point};
    char *expression = chosen_expression(adapter, request, &watchpoint.frame);
    watchpoint.expression = expression;
    bool can = expression && debugger_can_watch(adapter->debugger, watchpoint, &request->error);
    json_t *body =
        can ? describe_offer(watchpoint)
            : json_pack("{sn so}", "dataId", "description", json_text(request->error.text));
    free(expression);
    return dap_respond(adapter, request, body);
}

// The watchpoint's expression is the end of `id`.
static bool parse_data_id(const char *id, struct new_watchpoint *watchpoint)
{
    char *at = id ? strchr(id, ' ') : NULL;
    if (!at)
        return false;
    char *point = format_text("%.*s", (int)(at - id), id);
    watchpoint->point = point_of(point);
    free(point);
    watchpoint->frame.thread = (int)(strtoul(at, &at, 10) & INT32_MAX);
    if (*at != '.')
        return false;
    watchpoint->frame.index = strtoul(at + 1, &at, 10);
    watchpoint->expression = at + 1;
    return *at == ' ' && watchpoint->point.process;
}

static bool add_data_breakpoint(struct adapter *adapter, const json_t *options, int id,
                                struct error *error)
{
    struct new_watchpoint wanted = {.client = adapter->client};
    if (!parse_data_id(string_member(options, "dataId"), &wanted))
        return fail_as(error, ERROR_INVALID, "that dataId was not given out by reprise");
    if (json_string_length(json_object_get(options, "condition")) ||
        json_string_length(json_object_get(options, "hitCondition")))
        return fail_as(error, ERROR_INVALID, "a data breakpoint takes no condition");
    uint32_t watchpoint = debugger_add_watchpoint(adapter->debugger, wanted, error);
    if (!watchpoint)
        return false;
    ARRAY_PUSH(&adapter->data_breakpoints,
               (struct dap_data_breakpoint){.id = id, .watchpoint = watchpoint});
    return true;
}

static bool set_data_breakpoints(struct adapter *adapter, struct dap_request *request)
{
    json_t *described = json_array(), *options;
    size_t index;
    debugger_remove_watchpoints(adapter->debugger, adapter->client);
    adapter->data_breakpoints.count = 0;
    json_array_foreach (json_object_get(request->arguments, "breakpoints"), index, options) {
        struct error error;
        int id = ++adapter->breakpoints_ever;
        bool added = add_data_breakpoint(adapter, options, id, &error);
        json_array_append_new(described,
                              json_pack("{si sb so*}", "id", id, "verified", added, "message",
                                        added ? NULL : json_text(error.text)));
    }
    return dap_respond(adapter, request, json_pack("{so}", "breakpoints", described));
}

void dap_withdraw_data_breakpoints(struct adapter *adapter)
{
    ARRAY_EACH (breakpoint, &adapter->data_breakpoints)
        dap_send_event(adapter, "breakpoint",
                       json_pack("{ss s{si sb}}", "reason", "removed", "breakpoint", "id",
                                 breakpoint->id, "verified", false));
    adapter->data_breakpoints.count = 0;
}

const struct dap_command dap_data_breakpoint_commands[] = {
    {.name = "dataBreakpointInfo", .handle = offer_data_breakpoint},
    {.name = "setDataBreakpoints", .handle = set_data_breakpoints},
    {0},
};
