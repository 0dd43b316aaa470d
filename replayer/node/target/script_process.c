// The script process, which knows the scripts and contexts of the whole run as far as the first
// pass has come. So a breakpoint can be set in a script that the present has yet to load.
#include "base/json_text.h"
#include "replayer/node/target/target.h"

#include <stdlib.h>

enum { MOST_CONTEXTS = 10000 };

static void hear_context(void *context, struct message response, const void *data)
{
    (void)response;
    struct node_target *node = context;
    if (!inspector_is_event(data, "Runtime.executionContextCreated") ||
        node->contexts.count == MOST_CONTEXTS)
        return;
    json_t *event = json_parse_loosely(data);
    json_t *description = json_object_get(json_object_get(event, "params"), "context");
    int id = int_member(description, "id");
    bool is_new = description;
    ARRAY_EACH (known, &node->context_ids)
        is_new &= *known != id;
    if (is_new) {
        node_hide_context_kind(description, "auxData");
        ARRAY_PUSH(&node->contexts, json_finish(json_incref(event)));
        ARRAY_PUSH(&node->context_ids, id);
    }
    json_decref(event);
}

void node_end_script_process(struct node_target *node)
{
    replica_free(node->script_process);
    node->script_process = NULL;
}

static struct replica *script_process(struct target *target, struct error *error)
{
    struct node_target *node = node_target(target);
    if (node->script_process && !replica_is_lost(node->script_process))
        return node->script_process;
    node_end_script_process(node);
    struct replica *latest = cursor_latest(node->cursor, error);
    if (!latest)
        return NULL;
    replica_set_interrupt(latest, -1); // its answers are quick, and must outlast a cancelled move
    char *request = inspector_request_text("Runtime.enable", NULL), *answer;
    if (inspector_ask(latest, request, &answer,
                      (struct observer){.handle = hear_context, .context = node}, error))
        node->script_process = latest;
    else
        replica_free(latest);
    free(answer);
    free(request);
    return node->script_process;
}

static char *ask(struct target *target, const char *request, struct error *error)
{
    struct replica *replica = script_process(target, error);
    char *answer = NULL;
    if (!replica)
        return NULL;
    if (!inspector_ask(replica, request, &answer, (struct observer){0}, error))
        node_end_script_process(node_target(target));
    else if (!answer)
        fail(error, "V8 gave no answer");
    return answer;
}

// Takes `request`, and gives its result.
static json_t *call_with(struct target *target, char *request, struct error *error)
{
    char *answer = ask(target, request, error);
    json_t *result = answer ? inspector_result(answer, error) : NULL;
    free(answer);
    free(request);
    return result;
}

static json_t *call(struct target *target, const char *method, json_t *params, struct error *error)
{
    return call_with(target, inspector_request_text(method, params), error);
}

static bool succeeded(json_t *result)
{
    bool has_result = result;
    json_decref(result);
    return has_result;
}

const text_list *node_contexts(struct target *target, struct error *error)
{
    return RETRY_IF_KILLED(error, script_process(target, error)) ? &node_target(target)->contexts
                                                                 : NULL;
}

// The file that Node has stripped of its types, if `result` holds the text of such a script.
static json_t *unstripped(struct target *target, int script, const json_t *result)
{
    const struct code *code = scripts_code(&target->scripts, script);
    const json_t *text = json_object_get(result, "scriptSource");
    return code && json_is_string(text) ? node_unstrip_types(&target->scripts, code, text) : NULL;
}

json_t *node_script_text(struct target *target, int script, struct error *error)
{
    json_t *result = call(target, "Debugger.getScriptSource",
                          json_pack("{so}", "scriptId", json_sprintf("%d", script)), error);
    json_t *text = unstripped(target, script, result);
    if (!text && string_member(result, "scriptSource"))
        text = json_incref(json_object_get(result, "scriptSource"));
    if (result && !text)
        fail(error, "that script has no text");
    json_decref(result);
    return text;
}

char *node_ask_scripts(struct target *target, const struct inspector_request *request,
                       struct error *error)
{
    char *answer = ask(target, request->text, error);
    if (!answer || !text_is(request->method, "Debugger.getScriptSource") ||
        !strstr(answer, "sourceURL="))
        return answer;
    json_t *parsed = json_parse_loosely(answer);
    json_t *text = unstripped(target, inspector_location(request->params).script,
                              json_object_get(parsed, "result"));
    json_decref(parsed);
    if (!text)
        return answer;
    free(answer);
    return json_finish(json_pack("{sI s{so}}", "id", request->id, "result", "scriptSource", text));
}

bool node_breakable_spots(struct target *target, struct script_range range, spot_list *spots,
                          struct error *error)
{
    struct location start = {.script = range.script, .spot = range.from},
                    end = {.script = range.script, .spot = range.until};
    json_t *result = call(target, "Debugger.getPossibleBreakpoints",
                          json_pack("{so so}", "start", inspector_location_json(start), "end",
                                    inspector_location_json(end)),
                          error);
    json_t *location;
    size_t index;
    json_array_foreach (json_object_get(result, "locations"), index, location)
        ARRAY_PUSH(spots, inspector_spot(location));
    return succeeded(result) || error->code == ERROR_INVALID; // V8 has let go of the script
}

// The process may know of scripts that the target has not heard of yet. Those are left out.
static void add_location(const struct target *target, const json_t *json, location_list *locations)
{
    struct location location = inspector_location(json);
    if (scripts_find(&target->scripts, location.script))
        ARRAY_PUSH(locations, location);
}

// The process keeps no breakpoint, so that each client can set its own in the same place.
bool node_resolve_site(struct target *target, struct site *site, location_list *locations,
                       struct error *error)
{
    const struct code *code = scripts_code(&target->scripts, site->script);
    if (site->script && !code)
        return fail_as(error, ERROR_INVALID, "there is no such script");
    json_t *result = call_with(target, node_site_request(site, NULL), error);
    const char *id = string_member(result, "breakpointId") ?: "";
    if (!result || !succeeded(call(target, "Debugger.removeBreakpoint",
                                   json_pack("{ss}", "breakpointId", id), error))) {
        json_decref(result);
        return false;
    }
    site->name = site->name ?: copy_text(id);
    if (code && !site->hash)
        site->hash = copy_text(code->hash);
    json_t *location;
    size_t index;
    json_array_foreach (json_object_get(result, "locations"), index, location)
        add_location(target, location, locations);
    add_location(target, json_object_get(result, "actualLocation"), locations);
    json_decref(result);
    return true;
}

bool node_check_ignore_list(struct target *target, const struct ignore_list *list,
                            struct error *error)
{
    return succeeded(call_with(target, node_ignore_request(list), error));
}

// V8 takes a condition that cannot be parsed for a false one, and says nothing. The code is
// compiled at the top level here, so errors about what is right inside a class do not count.
bool node_check_syntax(struct target *target, const char *condition, const char *log_arguments,
                       struct error *error)
{
    static const char *const right_in_a_class[] = {"Private", "super", "new.target"};
    json_t *code = json_take_text(node_log_statement(condition, log_arguments));
    json_t *result =
        call(target, "Runtime.compileScript",
             json_pack("{so ss sb}", "expression", code, "sourceURL", "", "persistScript", false),
             error);
    const char *text = string_member(
        json_object_get(json_object_get(result, "exceptionDetails"), "exception"), "description");
    for (size_t i = 0; text && i < COUNT_OF(right_in_a_class); i++)
        if (strstr(text, right_in_a_class[i]))
            text = NULL;
    bool is_right = !text || fail_as(error, ERROR_INVALID, "%.*s", (int)strcspn(text, "\n"), text);
    return succeeded(result) && is_right;
}
