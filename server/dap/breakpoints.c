// The requests that set breakpoints on lines, functions and exceptions.
#include "server/dap/adapter.h"

#include <stdlib.h>

enum { MOST_LINES_LISTED = 1000 };

static json_t *describe_unverified(int id, const char *why)
{
    return json_pack("{si sb so}", "id", id, "verified", false, "message", json_text(why));
}

static json_t *describe_breakpoint(struct adapter *adapter, const struct dap_breakpoint *breakpoint)
{
    if (!breakpoint->bound) {
        const char *waiting = breakpoint->file ? "This process has not loaded that file, so far."
                                               : "No function of that name has been found, so far.";
        return describe_unverified(breakpoint->id, breakpoint->obstacle ?: waiting);
    }
    json_t *fields = json_pack("{si sb}", "id", breakpoint->id, "verified", true);
    if (!breakpoint->file)
        return dap_with_source_spot(adapter, fields, breakpoint->shown);
    dap_with_spot(adapter, fields, breakpoint->shown.spot);
    if (!json_object_get(breakpoint->options, "column"))
        json_object_del(fields, "column");
    return fields;
}

static void announce_change(struct adapter *adapter, const struct dap_breakpoint *breakpoint)
{
    dap_send_event(adapter, "breakpoint",
                   json_pack("{ss so}", "reason", "changed", "breakpoint",
                             describe_breakpoint(adapter, breakpoint)));
}

void dap_bind_breakpoints(struct adapter *adapter)
{
    ARRAY_EACH (breakpoint, &adapter->breakpoints) {
        struct dap_breakpoint before = *breakpoint;
        dap_bind(adapter, breakpoint);
        if (!before.bound && (breakpoint->bound || breakpoint->obstacle != before.obstacle))
            announce_change(adapter, breakpoint);
    }
}

void dap_unbind_breakpoints(struct adapter *adapter)
{
    ARRAY_EACH (breakpoint, &adapter->breakpoints) {
        dap_unbind(adapter, breakpoint);
        announce_change(adapter, breakpoint);
    }
}

// NULL stands for all groups.
static void remove_group(struct adapter *adapter, const char *group)
{
    size_t kept = 0;
    ARRAY_EACH (breakpoint, &adapter->breakpoints) {
        if (group && !text_is(breakpoint->group, group)) {
            adapter->breakpoints.items[kept++] = *breakpoint;
            continue;
        }
        dap_unbind(adapter, breakpoint);
        free(breakpoint->group);
        json_decref(breakpoint->options);
        json_decref(breakpoint->file);
    }
    adapter->breakpoints.count = kept;
}

void dap_free_breakpoints(struct adapter *adapter)
{
    remove_group(adapter, NULL);
    ARRAY_FREE(&adapter->breakpoints);
}

static bool check_options(struct adapter *adapter, const json_t *options, struct hit_rule *rule,
                          struct error *error)
{
    const char *condition = string_member(options, "condition");
    bool logs = json_string_length(json_object_get(options, "logMessage"));
    if (!dap_parse_hit_rule(string_member(options, "hitCondition"), rule))
        return fail_as(error, ERROR_INVALID, "A hit count looks like 5, > 5, <= 5 or %% 5.");
    if (rule->test != HIT_ALWAYS && logs)
        return fail_as(error, ERROR_INVALID, "A log message takes a condition, but no hit count.");
    if (adapter->breakpoints.count == MOST_BREAKPOINTS)
        return fail_as(error, ERROR_INVALID, "There are too many breakpoints.");
    if (condition && !*condition)
        condition = NULL;
    if (!condition && !logs)
        return true;
    char *log_arguments = dap_log_arguments(options);
    bool fine = debugger_check_syntax(adapter->debugger, condition, log_arguments, error);
    free(log_arguments);
    return fine;
}

// Gives what the editor is told of it.
static json_t *add_breakpoint(struct adapter *adapter, const char *group, const json_t *file,
                              const json_t *options)
{
    struct dap_breakpoint breakpoint = {.id = ++adapter->breakpoints_ever};
    struct error error;
    if (!check_options(adapter, options, &breakpoint.rule, &error))
        return describe_unverified(breakpoint.id, error.text);
    breakpoint.group = copy_text(group);
    breakpoint.options = json_incref((json_t *)options);
    breakpoint.file = json_incref((json_t *)file);
    dap_bind(adapter, &breakpoint);
    ARRAY_PUSH(&adapter->breakpoints, breakpoint);
    return describe_breakpoint(adapter, &breakpoint);
}

static bool replace_group(struct adapter *adapter, struct dap_request *request, const char *group,
                          const json_t *file)
{
    json_t *described = json_array(), *options;
    size_t index;
    debugger_catch_up(adapter->debugger);
    remove_group(adapter, group);
    json_array_foreach (json_object_get(request->arguments, "breakpoints"), index, options)
        json_array_append_new(described, add_breakpoint(adapter, group, file, options));
    return dap_respond(adapter, request, json_pack("{so}", "breakpoints", described));
}

static bool set_breakpoints(struct adapter *adapter, struct dap_request *request)
{
    const json_t *file = json_object_get(request->arguments, "source");
    const char *path = string_member(file, "path");
    int reference = int_member(file, "sourceReference");
    if (reference <= 0 && !path)
        return fail_as(&request->error, ERROR_INVALID,
                       "setBreakpoints needs a source with a path or a reference");
    char *group = format_text("%d %s", reference, reference > 0 ? "" : path);
    replace_group(adapter, request, group, file);
    free(group);
    return true;
}

static bool set_function_breakpoints(struct adapter *adapter, struct dap_request *request)
{
    return replace_group(adapter, request, "functions", NULL);
}

static bool set_exception_breakpoints(struct adapter *adapter, struct dap_request *request)
{
    unsigned throws = 0;
    json_t *filter;
    size_t index;
    json_array_foreach (json_object_get(request->arguments, "filters"), index, filter) {
        if (text_is(json_string_value(filter), "all"))
            throws |= THROWS_ALL;
        else if (text_is(json_string_value(filter), "uncaught"))
            throws |= THROWS_UNCAUGHT;
    }
    debugger_set_throws(adapter->debugger, adapter->client, throws);
    return true;
}

static bool add_locations(struct adapter *adapter, struct dap_request *request,
                          struct source source, json_t *locations)
{
    const json_t *arguments = request->arguments;
    int first = dap_read_spot(adapter, arguments).line;
    int64_t more = (int64_t)int_member(arguments, "endLine") - int_member(arguments, "line");
    for (int i = 0; i == 0 || (i <= more && i < MOST_LINES_LISTED); i++) {
        breakable_list breakables = {0};
        bool fine =
            debugger_breakables(adapter->debugger, source, first + i, &breakables, &request->error);
        ARRAY_EACH (each, &breakables)
            if (each == breakables.items || spot_compare(each[-1].original, each->original))
                json_array_append_new(locations,
                                      dap_with_spot(adapter, json_object(), each->original));
        free(breakables.items);
        if (!fine)
            return request->error.code == ERROR_INVALID; // the source has no such line
    }
    return true;
}

static bool list_locations(struct adapter *adapter, struct dap_request *request)
{
    const struct scripts *scripts = dap_scripts(adapter);
    const json_t *file = json_object_get(request->arguments, "source");
    json_t *locations = json_array();
    for (size_t i = 0; i < scripts->codes.count && !json_array_size(locations); i++) {
        EACH_SOURCE (source, scripts->codes.items[i]) {
            if (dap_compare_source(adapter, source, file) == FILE_THE_SAME &&
                !add_locations(adapter, request, source, locations)) {
                json_decref(locations);
                return false;
            }
        }
    }
    return dap_respond(adapter, request, json_pack("{so}", "breakpoints", locations));
}

const struct dap_command dap_breakpoint_commands[] = {
    {.name = "setBreakpoints", .handle = set_breakpoints},
    {.name = "setFunctionBreakpoints", .handle = set_function_breakpoints},
    {.name = "setExceptionBreakpoints", .handle = set_exception_breakpoints},
    {.name = "breakpointLocations", .handle = list_locations},
    {0},
};
