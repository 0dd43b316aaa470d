// Tells the user of a condition that cannot be evaluated, once for each breakpoint.
#include "base/urls.h"
#include "server/debugger/state.h"

#include <stdlib.h>

char *breakpoint_describe_place(struct debugger *debugger, struct breakpoint *breakpoint)
{
    location_list locations = {0};
    struct error unused; // the line is then that of the generated code
    debugger_locate_site(debugger, breakpoint->sites.items, &locations, &unused);
    struct source_spot place = {.spot = breakpoint->sites.items->spot};
    if (locations.count)
        place = scripts_original(&debugger->target->scripts, *locations.items);
    free(locations.items);
    if (!place.source.code)
        return format_text("line %ld", place.spot.line + 1L);
    char *path = url_to_path(source_url(place.source), NULL);
    char *text =
        format_text("%s:%ld", basename(path ?: source_url(place.source)), place.spot.line + 1L);
    free(path);
    return text;
}

static void make_inert(struct debugger *debugger, struct breakpoint *breakpoint)
{
    conditions_begin_change(debugger);
    breakpoint_forget_hits(debugger, breakpoint);
    ARRAY_EACH (site, &breakpoint->sites)
        site_forget_compiled(site);
    free(breakpoint->condition);
    free(breakpoint->log_arguments);
    breakpoint->condition = breakpoint->log_arguments = NULL;
    breakpoint->is_inert = true;
    conditions_end_change(debugger, CHANGED_STOPS);
}

void debugger_vet_breakpoint(struct debugger *debugger, uint32_t id)
{
    struct breakpoint *breakpoint = debugger_find_breakpoint(debugger, id);
    struct error error;
    if (debugger_check_syntax(debugger, breakpoint->condition, breakpoint->log_arguments, &error) ||
        error.code != ERROR_INVALID)
        return;
    char *place = breakpoint_describe_place(debugger, breakpoint);
    fail_context(&error, "the %s at %s cannot be parsed, so it does nothing",
                 breakpoint->log_arguments ? "logpoint" : "breakpoint", place);
    free(place);
    make_inert(debugger, breakpoint);
    debugger_complain(debugger, &error);
}

void breakpoints_tell_of_failures(struct debugger *debugger)
{
    failed_condition_list failures = failed_conditions_take(&debugger->target->failed_conditions);
    ARRAY_EACH (failure, &failures) {
        struct breakpoint *breakpoint = debugger_find_breakpoint(debugger, failure->breakpoint);
        if (!breakpoint || !breakpoint->sites.count || breakpoint->has_told_of_failure)
            continue;
        breakpoint->has_told_of_failure = true;
        char *place = breakpoint_describe_place(debugger, breakpoint);
        struct error error;
        fail_as(&error, ERROR_INVALID, "the condition at %s failed, and %s wherever it does: %s",
                place, failure->stops ? "stops" : "counts as false", failure->reason);
        debugger_complain(debugger, &error);
        free(place);
    }
    failed_condition_list_free(&failures);
}
