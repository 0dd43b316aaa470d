// Writes the debugger's scripts, frames and values in CDP's terms, for a runtime that has no
// inspector. An object's id is its value_reference, and a frame's is "THREAD.INDEX".
#include "server/cdp/connection.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

// A script's length is not known without its text, and DevTools only needs it to be long enough.
enum { CLAIMED_LINES = 1 << 16 };

json_t *cdp_render_script(const struct script *script)
{
    return json_pack("{ss so so ss si si si si si}", "sourceMapURL", script->code->map_url ?: "",
                     "scriptId", json_sprintf("%d", script->id), "url",
                     json_text(script->code->url), "hash", script->code->hash, "startLine", 0,
                     "startColumn", 0, "endLine", CLAIMED_LINES, "endColumn", 0,
                     "executionContextId", MAIN_CONTEXT);
}

static json_t *render_object(const char *type, const char *description, value_reference reference)
{
    return json_pack("{ss so so so*}", "type", "object", "className", json_text(type ?: "Object"),
                     "description", json_text(description), "objectId",
                     reference ? json_sprintf("%" PRIu64, reference) : NULL);
}

static json_t *render_value(const struct value *value)
{
    switch (value->kind) {
    case VALUE_UNDEFINED:
        return json_pack("{ss}", "type", "undefined");
    case VALUE_NULL:
        return json_pack("{ss ss sn}", "type", "object", "subtype", "null", "value");
    case VALUE_STRING:
        return json_pack("{ss so}", "type", "string", "value", json_text(value->plain));
    case VALUE_BOOLEAN:
    case VALUE_NUMBER:
        return json_pack("{ss so* so}", "type", value->kind == VALUE_NUMBER ? "number" : "boolean",
                         "value", json_loads(value->text, JSON_DECODE_ANY, NULL), "description",
                         json_text(value->text));
    default:
        return render_object(value->type, value->text, value->reference);
    }
}

json_t *cdp_render_values(const value_list *values)
{
    json_t *objects = json_array();
    ARRAY_EACH (value, values)
        json_array_append_new(objects, render_value(value));
    return objects;
}

json_t *cdp_render_exception(json_t *thrown)
{
    return json_pack("{so s{si ss si si sO}}", "result", thrown, "exceptionDetails", "exceptionId",
                     0, "text", "reprise:", "lineNumber", 0, "columnNumber", 0, "exception",
                     thrown);
}

static json_t *render_scopes(struct cdp *cdp, struct frame_id frame)
{
    static const char *const types[] = {
        [SCOPE_LOCAL] = "local", [SCOPE_OUTER] = "closure", [SCOPE_GLOBAL] = "global"};
    json_t *chain = json_array();
    scope_list scopes = {0};
    struct error error;
    if (!debugger_scopes(cdp->debugger, frame, &scopes, &error))
        debugger_complain(cdp->debugger, &error);
    ARRAY_EACH (scope, &scopes) {
        *scope->title = (char)tolower((unsigned char)*scope->title); // it follows the type's name
        json_array_append_new(chain,
                              json_pack("{ss ss* so}", "type", types[scope->kind], "name",
                                        scope->kind == SCOPE_OUTER ? scope->title : NULL, "object",
                                        render_object(NULL, "Object", scope->reference)));
    }
    scope_list_free(&scopes);
    return chain;
}

static json_t *render_frames(struct cdp *cdp)
{
    json_t *frames = json_array();
    stack_list stacks = {0};
    struct error error;
    if (!debugger_stacks(cdp->debugger, &stacks, &error))
        debugger_complain(cdp->debugger, &error);
    for (size_t i = 0; stacks.count && i < stacks.items->frames.count; i++) {
        const struct frame *frame = &stacks.items->frames.items[i];
        const struct code *code =
            scripts_code(&debugger_target(cdp->debugger)->scripts, frame->location.script);
        if (frame->kind != FRAME_LIVE)
            break;
        json_array_append_new(frames,
                              json_pack("{so so so so so sb}", "callFrameId",
                                        json_sprintf("%d.%zu", frame->id.thread, frame->id.index),
                                        "functionName", json_text(frame->name), "location",
                                        inspector_location_json(frame->location), "url",
                                        json_text(code ? code->url : ""), "scopeChain",
                                        render_scopes(cdp, frame->id), "canBeRestarted", true));
    }
    stack_list_free(&stacks);
    return frames;
}

json_t *cdp_render_pause(struct cdp *cdp)
{
    const struct stop *present = debugger_present(cdp->debugger);
    json_t *hits = json_array(), *data = NULL;
    ARRAY_EACH (id, &present->breakpoints) {
        const struct breakpoint *breakpoint = debugger_find_breakpoint(cdp->debugger, *id);
        if (breakpoint && breakpoint->sites.count)
            json_array_append_new(hits, json_text(breakpoint->sites.items->name));
    }
    struct value thrown = {0};
    struct error error;
    if (present->kind == STOP_AT_THROW) {
        if (debugger_thrown(cdp->debugger, &thrown, &error))
            data = render_value(&thrown);
        else
            debugger_complain(cdp->debugger, &error);
        value_free(&thrown);
    }
    return json_pack("{so ss so* so}", "callFrames", render_frames(cdp), "reason",
                     present->kind == STOP_AT_THROW ? "exception" : "other", "data", data,
                     "hitBreakpoints", hits);
}

// Each answer is a result, or NULL with an error.

static json_t *agree(struct cdp *cdp, const json_t *params, struct error *error)
{
    (void)cdp, (void)params, (void)error;
    return json_object();
}

static json_t *enable(struct cdp *cdp, const json_t *params, struct error *error)
{
    (void)cdp, (void)params, (void)error;
    return json_pack("{ss}", "debuggerId", "reprise");
}

// An expression that is wrong counts as one that has thrown.
static json_t *render_failure(const struct error *error)
{
    if (error->code != ERROR_INVALID)
        return NULL;
    return cdp_render_exception(json_pack("{ss ss ss so}", "type", "object", "subtype", "error",
                                          "className", "Error", "description",
                                          json_text(error->text)));
}

static json_t *evaluate(struct cdp *cdp, const json_t *params, struct error *error)
{
    struct evaluation evaluation = {.expression = string_member(params, "expression") ?: "",
                                    .frame = cdp_frame(cdp, params),
                                    .forbids_effects = flag_member(params, "throwOnSideEffect"),
                                    .is_typed_by_user = cdp->request.opens_console};
    struct value value = {0};
    if (!debugger_evaluate(cdp->debugger, evaluation, &value, error))
        return render_failure(error);
    json_t *result = json_pack("{so}", "result", render_value(&value));
    value_free(&value);
    return result;
}

static json_t *compile(struct cdp *cdp, const json_t *params, struct error *error)
{
    if (debugger_check_syntax(cdp->debugger, string_member(params, "expression"), NULL, error))
        return json_object();
    json_t *result = render_failure(error);
    json_object_del(result, "result");
    return result;
}

static json_t *list_properties(struct cdp *cdp, const json_t *params, struct error *error)
{
    value_reference reference = strtoull(string_member(params, "objectId") ?: "", NULL, 10);
    variable_list variables = {0};
    if (!flag_member(params, "accessorPropertiesOnly") &&
        !debugger_variables(cdp->debugger, reference, (struct variable_filter){0}, &variables,
                            error))
        return NULL;
    json_t *properties = json_array();
    ARRAY_EACH (variable, &variables)
        json_array_append_new(properties,
                              json_pack("{so so sb sb sb sb}", "name", json_text(variable->name),
                                        "value", render_value(&variable->value), "writable", false,
                                        "configurable", false, "enumerable", true, "isOwn", true));
    variable_list_free(&variables);
    return json_pack("{so}", "result", properties);
}

static struct code *find_code(struct cdp *cdp, const json_t *location, struct error *error)
{
    struct code *code =
        scripts_code(&debugger_target(cdp->debugger)->scripts, inspector_location(location).script);
    if (!code)
        fail_as(error, ERROR_INVALID, "there is no such script");
    return code;
}

static json_t *give_source(struct cdp *cdp, const json_t *params, struct error *error)
{
    struct source source = {.code = find_code(cdp, params, error), .original = OWN_TEXT};
    json_t *text = source.code ? debugger_source_text(cdp->debugger, source, error) : NULL;
    return text ? json_pack("{so}", "scriptSource", text) : NULL;
}

static json_t *list_breakables(struct cdp *cdp, const json_t *params, struct error *error)
{
    const json_t *start = json_object_get(params, "start"), *end = json_object_get(params, "end");
    struct script_range range = {.script = inspector_location(start).script,
                                 .from = inspector_spot(start),
                                 .until = end ? inspector_spot(end)
                                              : (struct spot){.line = CLAIMED_LINES}};
    spot_list spots = {0};
    if (!find_code(cdp, start, error) ||
        !debugger_breakable_spots(cdp->debugger, range, &spots, error))
        return NULL;
    json_t *locations = json_array();
    ARRAY_EACH (spot, &spots)
        json_array_append_new(locations, inspector_location_json((struct location){
                                             .script = range.script, .spot = *spot}));
    free(spots.items);
    return json_pack("{so}", "locations", locations);
}

static const struct {
    const char *method;
    json_t *(*answer)(struct cdp *cdp, const json_t *params, struct error *error);
} answers[] = {
    {"Debugger.enable", enable},
    {"Debugger.evaluateOnCallFrame", evaluate},
    {"Debugger.getPossibleBreakpoints", list_breakables},
    {"Debugger.getScriptSource", give_source},
    {"Runtime.compileScript", compile},
    {"Runtime.evaluate", evaluate},
    {"Runtime.getProperties", list_properties},
    {"Runtime.releaseObject", agree},
    {"Runtime.releaseObjectGroup", agree},
};

void cdp_render_answer(struct cdp *cdp, const json_t *params)
{
    struct error error;
    char *name = format_text("'%.200s'", cdp->request.method);
    runtime_lacks(debugger_target(cdp->debugger)->runtime, name, &error);
    free(name);
    json_t *result = NULL;
    for (size_t i = 0; i < COUNT_OF(answers); i++)
        if (text_is(cdp->request.method, answers[i].method))
            result = answers[i].answer(cdp, params, &error);
    if (result)
        cdp_reply(cdp, result);
    else
        cdp_refuse(cdp, CDP_FAILED, error.text);
}
