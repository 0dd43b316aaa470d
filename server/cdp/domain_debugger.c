// The Debugger domain.
#include "server/cdp/connection.h"

#include <stdlib.h>

static void enable(struct cdp *cdp, const json_t *params)
{
    bool is_new = !cdp->has_debugger;
    cdp->has_debugger = true;
    if (is_new)
        cdp_announce_scripts(cdp, 0);
    cdp_ask_scripts(cdp, params);
    if (is_new)
        cdp_announce_pause(cdp);
}

static void disable(struct cdp *cdp, const json_t *params)
{
    cdp->has_debugger = false;
    debugger_reset_client(cdp->debugger, cdp->client);
    cdp_reply_empty(cdp, params);
}

static void reply_or_refuse(struct cdp *cdp, bool is_done, const struct error *error)
{
    if (is_done)
        cdp_reply(cdp, json_object());
    else
        cdp_refuse(cdp, CDP_FAILED, error->text);
}

static void set_breakpoints_active(struct cdp *cdp, const json_t *params)
{
    debugger_set_breakpoints_off(cdp->debugger, cdp->client,
                                 json_is_false(json_object_get(params, "active")));
    cdp_reply_empty(cdp, params);
}

static void set_skip_all_pauses(struct cdp *cdp, const json_t *params)
{
    debugger_set_skips_all(cdp->debugger, cdp->client, flag_member(params, "skip"));
    cdp_reply_empty(cdp, params);
}

static void set_pause_on_exceptions(struct cdp *cdp, const json_t *params)
{
    static const char *const states[] = {
        "none", [THROWS_CAUGHT] = "caught", [THROWS_UNCAUGHT] = "uncaught", [THROWS_ALL] = "all"};
    for (unsigned throws = 0; throws < COUNT_OF(states); throws++) {
        if (text_is(string_member(params, "state"), states[throws])) {
            debugger_set_throws(cdp->debugger, cdp->client, throws);
            cdp_reply_empty(cdp, params);
            return;
        }
    }
    cdp_refuse(cdp, CDP_BAD_PARAMETERS, "state is \"none\", \"caught\", \"uncaught\" or \"all\"");
}

static void set_blackbox_patterns(struct cdp *cdp, const json_t *params)
{
    struct ignore_list list = {.has_anonymous = flag_member(params, "skipAnonymous")};
    json_t *pattern;
    size_t index;
    json_array_foreach (json_object_get(params, "patterns"), index, pattern)
        if (json_is_string(pattern))
            ARRAY_PUSH(&list.url_regexes, copy_text(json_string_value(pattern)));
    struct error error;
    reply_or_refuse(cdp, debugger_set_ignore_list(cdp->debugger, cdp->client, &list, &error),
                    &error);
    text_list_free(&list.url_regexes);
}

static void set_blackboxed_ranges(struct cdp *cdp, const json_t *params)
{
    struct ignored_ranges ranges = {.client = cdp->client,
                                    .script = inspector_location(params).script};
    json_t *position;
    size_t index;
    json_array_foreach (json_object_get(params, "positions"), index, position)
        ARRAY_PUSH(&ranges.edges, inspector_spot(position));
    struct error error;
    reply_or_refuse(cdp, debugger_set_ignored_ranges(cdp->debugger, ranges, &error), &error);
    free(ranges.edges.items);
}

void cdp_set_async_depth(struct cdp *cdp, const json_t *params)
{
    debugger_set_async_depth(cdp->debugger, int_member(params, "maxDepth"));
    cdp_reply_empty(cdp, params);
}

void cdp_move(struct cdp *cdp, struct move move)
{
    struct error error;
    if (!debugger_check_move(cdp->debugger, &move, &error)) {
        cdp_refuse(cdp, CDP_BAD_PARAMETERS, error.text);
        return;
    }
    cdp_reply(cdp,
              move.kind == MOVE_TO_FRAME_START ? json_pack("{s[]}", "callFrames") : json_object());
    debugger_move(cdp->debugger, &move, NULL);
}

// The frontend's own buttons go in the direction that the user has chosen. A forward step pauses
// where a live one would, since frontends pass over generated code themselves.
static void move_by_button(struct cdp *cdp, enum move_kind kind, const json_t *params)
{
    struct move move = {.kind = kind,
                        .backward = debugger_is_backward(cdp->debugger),
                        .location = inspector_location(json_object_get(params, "location"))};
    ARRAY(struct script_range) skipped = {0};
    json_t *range;
    size_t index;
    if (!move.backward) {
        json_array_foreach (json_object_get(params, "skipList"), index, range)
            ARRAY_PUSH(&skipped, (struct script_range){
                                     .script = inspector_location(range).script,
                                     .from = inspector_spot(json_object_get(range, "start")),
                                     .until = inspector_spot(json_object_get(range, "end"))});
        move.skipped = skipped.items;
        move.skipped_count = skipped.count;
        move.enters_next_task = flag_member(params, "breakOnAsyncCall");
        move.keeps_to_frame = text_is(string_member(params, "targetCallFrames"), "current");
    }
    cdp_move(cdp, move);
    free(skipped.items);
}

static void resume(struct cdp *cdp, const json_t *params)
{
    move_by_button(cdp, MOVE_CONTINUE, params);
}

static void step_into(struct cdp *cdp, const json_t *params)
{
    move_by_button(cdp, MOVE_STEP_INTO, params);
}

static void step_over(struct cdp *cdp, const json_t *params)
{
    move_by_button(cdp, MOVE_STEP_OVER, params);
}

static void step_out(struct cdp *cdp, const json_t *params)
{
    move_by_button(cdp, MOVE_STEP_OUT, params);
}

static void continue_to_location(struct cdp *cdp, const json_t *params)
{
    move_by_button(cdp, MOVE_TO_LOCATION, params);
}

static void restart_frame(struct cdp *cdp, const json_t *params)
{
    if (string_member(params, "callFrameId"))
        cdp_move(cdp, (struct move){.kind = MOVE_TO_FRAME_START,
                                    .backward = true,
                                    .frame = cdp_frame(cdp, params)});
    else
        cdp_refuse(cdp, CDP_BAD_PARAMETERS,
                   "restartFrame needs the callFrameId of a frame of this pause");
}

static void refuse_change(struct cdp *cdp, const json_t *params)
{
    (void)params;
    cdp_refuse(cdp, CDP_FAILED, "a recorded run cannot be changed");
}

const struct cdp_method cdp_debugger_methods[] = {
    {"enable", enable},
    {"disable", disable},

    {"getScriptSource", cdp_ask_scripts},
    {"getPossibleBreakpoints", cdp_ask_scripts},
    {"searchInContent", cdp_ask_scripts},
    {"getWasmBytecode", cdp_ask_scripts},
    {"disassembleWasmModule", cdp_ask_scripts},
    {"nextWasmDisassemblyChunk", cdp_ask_scripts},

    {"setBreakpoint", cdp_set_breakpoint},
    {"setBreakpointByUrl", cdp_set_breakpoint_by_url},
    {"removeBreakpoint", cdp_remove_breakpoint},
    {"setBreakpointsActive", set_breakpoints_active},
    {"setPauseOnExceptions", set_pause_on_exceptions},
    {"setSkipAllPauses", set_skip_all_pauses},
    {"setBlackboxPatterns", set_blackbox_patterns},
    {"setBlackboxedRanges", set_blackboxed_ranges},
    {"setAsyncCallStackDepth", cdp_set_async_depth},

    {"resume", resume},
    {"stepInto", step_into},
    {"stepOver", step_over},
    {"stepOut", step_out},
    {"continueToLocation", continue_to_location},
    {"restartFrame", restart_frame},
    {"pause", cdp_reply_empty}, // it has interrupted any move by now

    {"evaluateOnCallFrame", cdp_evaluate},
    {"setVariableValue", cdp_ask_present},
    {"setReturnValue", refuse_change},
    {"setScriptSource", refuse_change},
    {0},
};
