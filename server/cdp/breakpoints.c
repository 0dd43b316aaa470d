// CDP's breakpoints. Each has one site, and the name of that site is its id.
#include "base/regex.h"
#include "server/cdp/connection.h"

#include <stdlib.h>

// DevTools sends a logpoint as a condition of this form.
static const char logpoint_pattern[] =
    "^/\\*\\* DEVTOOLS_LOGPOINT \\*/\\s*console\\.log\\(([\\s\\S]*)\\)[\\s;]*$";

static uint32_t add_breakpoint(struct cdp *cdp, const json_t *params, struct error *error)
{
    char *condition = copy_text(string_member(params, "condition") ?: "");
    char *comment = strstr(condition, "\n//# sourceURL="); // which DevTools adds in any language
    if (comment)
        *comment = 0;
    struct regex *pattern = regex_of_constant(logpoint_pattern);
    struct regex_group groups[2];
    char *arguments = NULL;
    if (regex_find(pattern, condition, groups, COUNT_OF(groups)))
        arguments = groups[1].size ? format_text("%.*s", (int)groups[1].size, groups[1].start)
                                   : copy_text("\"\"");
    struct new_breakpoint breakpoint = {.client = cdp->client,
                                        .condition = arguments ? NULL : condition,
                                        .log_arguments = arguments,
                                        .has_mapped_names = cdp->is_browsers_devtools};
    uint32_t id = debugger_add_breakpoint(cdp->debugger, breakpoint, error);
    regex_free(pattern);
    free(arguments);
    free(condition);
    return id;
}

static const struct stop_conditions *conditions_of(const struct cdp *cdp)
{
    return debugger_target(cdp->debugger)->conditions;
}

// Gives the id of the client's oldest breakpoint of that name, or 0.
static uint32_t find_named(const struct cdp *cdp, const char *name)
{
    ARRAY_EACH (breakpoint, &conditions_of(cdp)->breakpoints)
        if ((*breakpoint)->client == cdp->client && text_is(name, (*breakpoint)->sites.items->name))
            return (*breakpoint)->id;
    return 0;
}

static const struct site *site_of(const struct cdp *cdp, uint32_t id)
{
    return debugger_find_breakpoint(cdp->debugger, id)->sites.items;
}

static bool check_new(const struct cdp *cdp, uint32_t id, const location_list *locations,
                      struct error *error)
{
    const struct site *site = site_of(cdp, id);
    if (find_named(cdp, site->name) != id) // DevTools knows this error by its words
        return fail(error, "Breakpoint at specified location already exists.");
    return !site->script || locations->count || fail(error, "no code runs at or after that line");
}

static json_t *describe_breakpoint(const struct site *site, const location_list *locations)
{
    json_t *result = json_pack("{so}", "breakpointId", json_text(site->name)), *list = json_array();
    ARRAY_EACH (location, locations)
        json_array_append_new(list, inspector_location_json(*location));
    if (site->script)
        json_object_set(result, "actualLocation", json_array_get(list, 0));
    else
        json_object_set(result, "locations", list);
    json_decref(list);
    return result;
}

static void set_at(struct cdp *cdp, const json_t *params, struct site site)
{
    struct error error;
    location_list locations = {0};
    uint32_t id = add_breakpoint(cdp, params, &error);
    if (id && debugger_add_site(cdp->debugger, id, site, &locations, &error) &&
        check_new(cdp, id, &locations, &error)) {
        cdp_reply(cdp, describe_breakpoint(site_of(cdp, id), &locations));
        if (locations.count)
            debugger_vet_breakpoint(cdp->debugger, id);
    } else {
        debugger_remove_breakpoint(cdp->debugger, id);
        cdp_refuse(cdp, CDP_FAILED, error.text);
    }
    free(locations.items);
}

void cdp_set_breakpoint(struct cdp *cdp, const json_t *params)
{
    struct location location = inspector_location(json_object_get(params, "location"));
    if (location.script)
        set_at(cdp, params, (struct site){.script = location.script, .spot = location.spot});
    else
        cdp_refuse(cdp, CDP_BAD_PARAMETERS, "setBreakpoint needs a location with a scriptId");
}

void cdp_set_breakpoint_by_url(struct cdp *cdp, const json_t *params)
{
    struct site site = {.url = (char *)string_member(params, "url"),
                        .url_regex = (char *)string_member(params, "urlRegex"),
                        .hash = (char *)string_member(params, "scriptHash"),
                        .spot = inspector_spot(params)};
    int selectors = (site.url != NULL) + (site.url_regex != NULL) + (site.hash != NULL);
    if (selectors == 1 && json_is_number(json_object_get(params, "lineNumber")))
        set_at(cdp, params, site);
    else
        cdp_refuse(
            cdp, CDP_BAD_PARAMETERS,
            "setBreakpointByUrl needs a lineNumber, and one of url, urlRegex and scriptHash");
}

void cdp_remove_breakpoint(struct cdp *cdp, const json_t *params)
{
    debugger_remove_breakpoint(cdp->debugger,
                               find_named(cdp, string_member(params, "breakpointId")));
    cdp_reply_empty(cdp, params);
}

void cdp_announce_breakpoints(struct cdp *cdp, size_t first_script)
{
    const struct scripts *scripts = &debugger_target(cdp->debugger)->scripts;
    ARRAY_EACH (breakpoint, &conditions_of(cdp)->breakpoints) {
        struct site *site = (*breakpoint)->sites.items;
        if ((*breakpoint)->client != cdp->client || site->script)
            continue;
        location_list locations = {0};
        struct error error;
        if (!debugger_locate_site(cdp->debugger, site, &locations, &error))
            debugger_complain(cdp->debugger, &error);
        bool is_resolved = false;
        ARRAY_EACH (location, &locations) {
            if (scripts_find(scripts, location->script)->index < first_script)
                continue;
            is_resolved = true;
            cdp_emit(cdp, "Debugger.breakpointResolved",
                     json_pack("{so so}", "breakpointId", json_text(site->name), "location",
                               inspector_location_json(*location)));
        }
        if (is_resolved)
            debugger_vet_breakpoint(cdp->debugger, (*breakpoint)->id);
        free(locations.items);
    }
}
