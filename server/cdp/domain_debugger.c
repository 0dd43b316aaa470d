#include "server/cdp/session.h"

#include <stdlib.h>

static void enable(struct session *session, const struct request *request)
{
    struct client *client = client_of(session, request);
    bool already = client->debugging;
    client->debugging = true;
    if (!already)
        ARRAY_EACH (script, &session->scripts)
            send_text(session, client->id, *script);
    ask_librarian(session, request);
    if (!already)
        announce_pause(session, client);
}

static void disable(struct session *session, const struct request *request)
{
    client_of(session, request)->debugging = false;
    settings_will_change(session, FOR_WALKING);
    settings_remove_client(&session->settings, request->client, session->librarian);
    reply_empty(session, request);
}

// The librarian checks a setting and answers for it. Gives its parsed answer, or NULL if it
// refused.
static json_t *check_setting(struct session *session, const struct request *request)
{
    if (session->settings.list.count >= MAX_SETTINGS) {
        reply_error(session, request, CDP_FAILED, "there are too many breakpoints and settings");
        return NULL;
    }
    settings_will_change(session, FOR_PAUSING);
    char *text = librarian_answer(session, request);
    json_t *answer = text ? message_parse(text) : NULL;
    free(text);
    return answer;
}

static void keep_setting(struct session *session, const struct request *request,
                         enum setting_kind kind)
{
    json_t *answer = check_setting(session, request);
    if (!answer)
        return;
    const char *script = string_member(request->params, "scriptId");
    char *key = format_text("%s %s", request->method, script ? script : "");
    settings_put(&session->settings,
                 (struct setting){request->client, kind, key, copy_text(request->text)});
    json_decref(answer);
}

static void set_pausing(struct session *session, const struct request *request)
{
    keep_setting(session, request, SETTING_PAUSES);
}

static void set_hiding(struct session *session, const struct request *request)
{
    settings_will_change(session, FOR_WALKING);
    keep_setting(session, request, SETTING_HIDES);
}

// V8 is not told, since it would have Node turn on its async hooks, which changes the run.
void set_async_depth(struct session *session, const struct request *request)
{
    double depth = json_number_value(json_object_get(request->params, "maxDepth"));
    forecast_stop(session);
    session->async_depth = depth < 0 ? 0 : depth < INT32_MAX ? (int)depth : INT32_MAX;
    free(session->async_trace);
    session->async_trace = async_trace_at(session, timeline_present(session->timeline)->replica);
    reply_empty(session, request);
}

// A scout may start before the script is loaded, when its id means nothing yet. Its hash does.
static char *request_by_hash(const struct session *session, const json_t *params)
{
    const json_t *location = json_object_get(params, "location");
    const char *script = string_member(location, "scriptId");
    char *hash = script ? script_hash(session, script) : NULL;
    if (!hash)
        return NULL;
    json_t *request = json_pack("{si ss s{ss sO* sO* sO*}}", "id", 0, "method",
                                "Debugger.setBreakpointByUrl", "params", "scriptHash", hash,
                                "lineNumber", json_object_get(location, "lineNumber"),
                                "columnNumber", json_object_get(location, "columnNumber"),
                                "condition", json_object_get(params, "condition"));
    char *text = json_dumps(request, JSON_COMPACT);
    json_decref(request);
    free(hash);
    return text;
}

static void set_breakpoint(struct session *session, const struct request *request)
{
    json_t *answer = check_setting(session, request);
    const char *id = string_member(json_object_get(answer, "result"), "breakpointId");
    if (id)
        settings_put(&session->settings,
                     (struct setting){request->client, SETTING_BREAKPOINT, copy_text(id),
                                      copy_text(request->text),
                                      request_by_hash(session, request->params)});
    json_decref(answer);
}

static void remove_breakpoint(struct session *session, const struct request *request)
{
    const char *id = string_member(request->params, "breakpointId");
    settings_will_change(session, FOR_PAUSING);
    if (id)
        settings_remove(&session->settings, id, request->text);
    ask_librarian(session, request);
    note_leap(session);
}

// Without its id, so that the same step is known when it comes again.
static void step_forward(struct session *session, const struct request *request,
                         enum move_kind twin)
{
    json_t *original = json_loads(request->text, 0, NULL);
    json_object_set_new(original, "id", json_integer(0));
    char *text = json_dumps(original, JSON_COMPACT);
    make_move(session, (struct move){FORWARD_STEP, .twin = twin}, text ? text : request->text);
    free(text);
    json_decref(original);
}

static void step(struct session *session, const struct request *request,
                 enum move_kind turned_round)
{
    reply_empty(session, request);
    if (session->backward || turned_round == BACK_TO_PAUSE)
        make_move(session, (struct move){session->backward ? turned_round : FORWARD_TO_PAUSE},
                  NULL);
    else
        step_forward(session, request, turned_round == BACK_OUT ? 0 : turned_round);
}

static void resume(struct session *session, const struct request *request)
{
    step(session, request, BACK_TO_PAUSE);
}

static void step_into(struct session *session, const struct request *request)
{
    step(session, request, BACK_INTO);
}

static void step_over(struct session *session, const struct request *request)
{
    step(session, request, BACK_OVER);
}

static void step_out(struct session *session, const struct request *request)
{
    step(session, request, BACK_OUT);
}

static void continue_to_location(struct session *session, const struct request *request)
{
    reply_empty(session, request);
    step_forward(session, request, 0);
}

static void restart_frame(struct session *session, const struct request *request)
{
    size_t frame = frame_number(request->params);
    if (!string_member(request->params, "callFrameId") ||
        frame >= timeline_present(session->timeline)->position.depth) {
        reply_error(session, request, CDP_BAD_PARAMETERS,
                    "restartFrame needs the callFrameId of a frame of this pause");
        return;
    }
    reply(session, request, json_pack("{s[]}", "callFrames"));
    make_move(session, (struct move){BACK_TO_ENTRY, .frame = frame}, NULL);
}

static void refuse_change(struct session *session, const struct request *request)
{
    reply_error(session, request, CDP_FAILED, "a recorded run cannot be changed");
}

const struct method debugger_methods[] = {
    {"enable", enable},
    {"disable", disable},

    {"getScriptSource", ask_librarian},
    {"getPossibleBreakpoints", ask_librarian},
    {"searchInContent", ask_librarian},
    {"getWasmBytecode", ask_librarian},
    {"disassembleWasmModule", ask_librarian},
    {"nextWasmDisassemblyChunk", ask_librarian},

    {"setBreakpoint", set_breakpoint},
    {"setBreakpointByUrl", set_breakpoint},
    {"removeBreakpoint", remove_breakpoint},
    {"setBreakpointsActive", set_pausing},
    {"setPauseOnExceptions", set_pausing},
    {"setSkipAllPauses", set_pausing},
    {"setBlackboxPatterns", set_hiding},
    {"setBlackboxedRanges", set_hiding},
    {"setAsyncCallStackDepth", set_async_depth},

    {"resume", resume},
    {"stepInto", step_into},
    {"stepOver", step_over},
    {"stepOut", step_out},
    {"continueToLocation", continue_to_location},
    {"restartFrame", restart_frame},
    {"pause", reply_empty}, // it has interrupted any move by now

    {"evaluateOnCallFrame", evaluate},
    {"setVariableValue", ask_viewer},
    {"setReturnValue", refuse_change},
    {"setScriptSource", refuse_change},
    {0},
};
