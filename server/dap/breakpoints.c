// The requests that set breakpoints on lines, functions and exceptions.
#include "server/dap/adapter.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_LINES_LISTED = 1000 };

static json_t *describe_breakpoint(struct adapter *adapter, const struct breakpoint *breakpoint)
{
    json_t *fields =
        json_pack("{si sb}", "id", breakpoint->id, "verified", breakpoint->bindings.count > 0);
    if (!breakpoint->bindings.count) {
        const char *waiting = breakpoint->file ? "This process has not loaded that file, so far."
                                               : "No function of that name has been found, so far.";
        json_object_set_new(fields, "message",
                            json_string(breakpoint->obstacle ? breakpoint->obstacle : waiting));
        return fields;
    }
    if (!breakpoint->file)
        return with_place(adapter, fields, breakpoint->shown);
    with_spot(adapter, fields, breakpoint->shown.spot);
    if (!json_object_get(breakpoint->wish, "column"))
        json_object_del(fields, "column");
    return fields;
}

static void announce_change(struct adapter *adapter, const struct breakpoint *breakpoint)
{
    emit(adapter, "breakpoint",
         json_pack("{ss so}", "reason", "changed", "breakpoint",
                   describe_breakpoint(adapter, breakpoint)));
}

bool bind_breakpoints(struct adapter *adapter)
{
    bool any = false;
    ARRAY_EACH (breakpoint, &adapter->breakpoints) {
        const char *obstacle = breakpoint->obstacle;
        bool was_bound = breakpoint->bindings.count, grew = bind_breakpoint(adapter, breakpoint);
        if (!was_bound && (grew || obstacle != breakpoint->obstacle))
            announce_change(adapter, breakpoint);
        any |= grew;
    }
    return any;
}

void unbind_breakpoints(struct adapter *adapter)
{
    ARRAY_EACH (breakpoint, &adapter->breakpoints) {
        unbind_breakpoint(adapter, breakpoint);
        announce_change(adapter, breakpoint);
    }
}

// NULL stands for all.
static void remove_group(struct adapter *adapter, const char *group)
{
    size_t kept = 0;
    ARRAY_EACH (breakpoint, &adapter->breakpoints) {
        if (group && strcmp(breakpoint->group, group) != 0) {
            adapter->breakpoints.items[kept++] = *breakpoint;
            continue;
        }
        unbind_breakpoint(adapter, breakpoint);
        free(breakpoint->group);
        json_decref(breakpoint->wish);
        json_decref(breakpoint->file);
    }
    adapter->breakpoints.count = kept;
}

void free_breakpoints(struct adapter *adapter)
{
    remove_group(adapter, NULL);
    free(adapter->breakpoints.items);
}

static json_t *add_breakpoint(struct adapter *adapter, const char *group, json_t *file,
                              json_t *wish)
{
    struct breakpoint breakpoint = {++adapter->breakpoints_ever, NULL, wish, file};
    const char *message = string_member(wish, "logMessage");
    if (!parse_hit_rule(string_member(wish, "hitCondition"), &breakpoint.rule))
        breakpoint.obstacle = "A hit count looks like 5, > 5, <= 5 or % 5.";
    else if (breakpoint.rule.test != HIT_ALWAYS && message && *message)
        breakpoint.obstacle = "A log message takes a condition, but no hit count.";
    else if (adapter->breakpoints.count == MAX_SETTINGS)
        breakpoint.obstacle = "There are too many breakpoints.";
    else
        breakpoint.obstacle = syntax_error_in(adapter, wish);
    if (!breakpoint.obstacle) {
        breakpoint.group = copy_text(group);
        json_incref(wish);
        json_incref(file);
        bind_breakpoint(adapter, &breakpoint);
        ARRAY_PUSH(&adapter->breakpoints, breakpoint);
    }
    return describe_breakpoint(adapter, &breakpoint);
}

static bool replace_group(struct adapter *adapter, const char *group, json_t *file,
                          const json_t *arguments)
{
    json_t *described = json_array(), *wish;
    size_t index;
    session_take_news(adapter->session);
    remove_group(adapter, group);
    json_array_foreach (json_object_get(arguments, "breakpoints"), index, wish)
        json_array_append_new(described, add_breakpoint(adapter, group, file, wish));
    return respond(adapter, json_pack("{so}", "breakpoints", described));
}

static bool set_breakpoints(struct adapter *adapter, const json_t *arguments)
{
    json_t *file = json_object_get(arguments, "source");
    const char *path = string_member(file, "path");
    int reference = int_member(file, "sourceReference");
    if (reference <= 0 && !path)
        return fail(&adapter->error, "setBreakpoints needs a source with a path or a reference");
    return replace_group(
        adapter, keep_text(adapter, format_text("%d %s", reference, reference > 0 ? "" : path)),
        file, arguments);
}

static bool set_function_breakpoints(struct adapter *adapter, const json_t *arguments)
{
    return replace_group(adapter, "functions", NULL, arguments);
}

static bool set_exception_breakpoints(struct adapter *adapter, const json_t *arguments)
{
    bool all = false, uncaught = false;
    json_t *filter;
    size_t index;
    json_array_foreach (json_object_get(arguments, "filters"), index, filter) {
        all |= starts_with(json_string_value(filter), "all");
        uncaught |= starts_with(json_string_value(filter), "uncaught");
    }
    return call(adapter, "Debugger.setPauseOnExceptions",
                json_pack("{ss}", "state",
                          all        ? "all"
                          : uncaught ? "uncaught"
                                     : "none"));
}

static void add_locations(struct adapter *adapter, json_t *locations, struct source source,
                          const json_t *arguments)
{
    int first = spot_from_editor(adapter, arguments).line,
        more = int_member(arguments, "endLine") - int_member(arguments, "line");
    for (int i = 0; i == 0 || (i <= more && i < MOST_LINES_LISTED); i++) {
        stopover_list stopovers = stopovers_in(asker_of(adapter), source, first + i);
        ARRAY_EACH (stopover, &stopovers)
            if (stopover == stopovers.items ||
                compare_spots(stopover[-1].original, stopover->original))
                json_array_append_new(locations,
                                      with_spot(adapter, json_object(), stopover->original));
        free(stopovers.items);
    }
}

static bool list_locations(struct adapter *adapter, const json_t *arguments)
{
    const struct scripts *scripts = &adapter->session->scripts;
    json_t *locations = json_array();
    for (size_t i = 0; i < scripts->codes.count && !json_array_size(locations); i++)
        EACH_SOURCE (source, scripts->codes.items[i])
            if (compare_source(adapter, source, json_object_get(arguments, "source")) == THE_SAME)
                add_locations(adapter, locations, source, arguments);
    return respond(adapter, json_pack("{so}", "breakpoints", locations));
}

const struct command breakpoint_commands[] = {
    {"setBreakpoints", set_breakpoints},
    {"setFunctionBreakpoints", set_function_breakpoints},
    {"setExceptionBreakpoints", set_exception_breakpoints},
    {"breakpointLocations", list_locations},
    {0},
};
