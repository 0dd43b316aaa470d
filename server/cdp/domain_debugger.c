#include "server/cdp/session.h"

#include <stdlib.h>

static void enable(struct session *session, const struct request *request)
{
    struct client *client = client_of(session, request->client);
    bool already = client->debugging;
    client->debugging = true;
    if (!already)
        announce_scripts(session, client, 0);
    ask_librarian(session, request);
    if (!already)
        announce_pause(session, client);
}

static void disable(struct session *session, const struct request *request)
{
    client_of(session, request->client)->debugging = false;
    settings_will_change(session, FOR_WALKING);
    settings_remove_client(&session->settings, request->client);
    reply_empty(session, request);
}

// Without its id, so that the same step is known when it comes again.
static void step_forward(struct session *session, const struct request *request,
                         enum cursor_move_kind twin)
{
    char *text = inspector_request_text(request->method, json_incref((json_t *)request->params));
    make_move(session, (struct cursor_move){FORWARD_STEP, .twin = twin}, text);
    free(text);
}

static void step(struct session *session, const struct request *request,
                 enum cursor_move_kind turned_round)
{
    reply_empty(session, request);
    if (session->backward || turned_round == BACK_TO_PAUSE)
        make_move(session,
                  (struct cursor_move){session->backward ? turned_round : FORWARD_TO_PAUSE}, NULL);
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
    if (session->backward) {
        go_back_to_location(session, request);
        return;
    }
    reply_empty(session, request);
    step_forward(session, request, 0);
}

static void restart_frame(struct session *session, const struct request *request)
{
    size_t frame = frame_number(request->params);
    if (!string_member(request->params, "callFrameId") ||
        (session->scene.cursor && frame >= cursor_present(session->scene.cursor)->position.depth)) {
        reply_error(session, request, CDP_BAD_PARAMETERS,
                    "restartFrame needs the callFrameId of a frame of this pause");
        return;
    }
    reply(session, request, json_pack("{s[]}", "callFrames"));
    make_move(session, (struct cursor_move){BACK_TO_ENTRY, .frame = frame}, NULL);
}

static void refuse_change(struct session *session, const struct request *request)
{
    reply_error(session, request, CDP_FAILED, "a recorded run cannot be changed");
}

const struct method debugger_methods[] = {
    {"enable", enable},
    {"disable", disable},

    {"getScriptSource", give_script_source},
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
