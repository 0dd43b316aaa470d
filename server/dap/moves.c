// An editor's moves. Each is answered at once, and ends in one `stopped` event.
#include "server/dap/adapter.h"

// `reason` is what the editor is told if nothing else ends the move.
static bool make_move(struct adapter *adapter, struct dap_request *request, struct move move,
                      const char *reason)
{
    if (!debugger_check_move(adapter->debugger, &move, &request->error))
        return false;
    dap_respond(adapter, request,
                move.kind == MOVE_CONTINUE ? json_pack("{sb}", "allThreadsContinued", true) : NULL);
    adapter->reason = reason;
    if (!debugger_move(adapter->debugger, &move, NULL))
        adapter->reason = "pause";
    return true;
}

static bool step(struct adapter *adapter, struct dap_request *request, enum move_kind kind,
                 bool backward)
{
    struct move move = {
        .kind = kind,
        .backward = backward,
        .frame.thread = int_member(request->arguments, "threadId"),
        .steps_in_source = true,
    };
    return make_move(adapter, request, move, "step");
}

static bool step_over(struct adapter *adapter, struct dap_request *request)
{
    return step(adapter, request, MOVE_STEP_OVER, false);
}

static bool step_in(struct adapter *adapter, struct dap_request *request)
{
    return step(adapter, request, MOVE_STEP_INTO, false);
}

static bool step_out(struct adapter *adapter, struct dap_request *request)
{
    return step(adapter, request, MOVE_STEP_OUT, false);
}

static bool step_back(struct adapter *adapter, struct dap_request *request)
{
    return step(adapter, request, MOVE_STEP_OVER, true);
}

static bool continue_forwards(struct adapter *adapter, struct dap_request *request)
{
    return make_move(adapter, request, (struct move){.kind = MOVE_CONTINUE}, "end");
}

static bool continue_backwards(struct adapter *adapter, struct dap_request *request)
{
    return make_move(adapter, request, (struct move){.kind = MOVE_CONTINUE, .backward = true},
                     "entry");
}

static bool restart_frame(struct adapter *adapter, struct dap_request *request)
{
    struct move move = {.kind = MOVE_TO_FRAME_START};
    return dap_chosen_frame(adapter, request, &move.frame) &&
           make_move(adapter, request, move, "restart");
}

static bool restart(struct adapter *adapter, struct dap_request *request)
{
    return make_move(adapter, request, (struct move){.kind = MOVE_TO_START}, "entry");
}

// This request cut any move short as it arrived, so nothing is left to do.
static bool pause_run(struct adapter *adapter, struct dap_request *request)
{
    return dap_respond(adapter, request, NULL);
}

static bool stands_on(const struct stop *stop, const struct dap_breakpoint *breakpoint)
{
    ARRAY_EACH (id, &stop->breakpoints)
        if (*id == breakpoint->bound)
            return true;
    return false;
}

// Adds the ids of this editor's breakpoints at the stop to `hits`. It gives the reason that they
// make, or NULL.
static const char *list_hits(const struct adapter *adapter, const struct stop *stop, json_t *hits)
{
    const char *reason = NULL;
    ARRAY_EACH (breakpoint, &adapter->data_breakpoints)
        if (breakpoint->watchpoint == stop->watchpoint)
            json_array_append_new(hits, json_integer(breakpoint->id));
    ARRAY_EACH (breakpoint, &adapter->breakpoints) {
        if (!stands_on(stop, breakpoint))
            continue;
        json_array_append_new(hits, json_integer(breakpoint->id));
        reason = breakpoint->file ? "breakpoint" : "function breakpoint";
    }
    return stop->watchpoint ? "data breakpoint" : reason;
}

void dap_announce_stop(struct adapter *adapter)
{
    struct error error;
    const stack_list *stacks = dap_stacks(adapter, &error);
    if (!stacks)
        dap_on_console_note(adapter, "error", error.text);
    else if (stacks->count)
        adapter->thread = stacks->items[0].thread;

    const struct stop *stop = debugger_present(adapter->debugger);
    const char *failure = debugger_failure(adapter->debugger);
    json_t *hits = json_array();
    const char *reason = list_hits(adapter, stop, hits);
    if (failure || stop->kind == STOP_AT_THROW)
        reason = "exception";
    else if (!reason && (stop->kind == STOP_AT_DEBUGGER_STATEMENT || stop->breakpoints.count))
        reason = "breakpoint";
    else if (!reason)
        reason = adapter->reason ?: "goto";

    static const char *const edges[] = {
        [EDGE_START] = "At the start of the recording", [EDGE_END] = "At the end of the recording"};
    const char *description = failure ? "At the failure" : edges[stop->reached];
    if (stop->shortfall)
        description = "At the last place that replays";
    dap_send_event(adapter, "stopped",
                   json_pack("{ss ss* so* si sb so}", "reason", reason, "description", description,
                             "text", failure ? json_text(failure) : NULL, "threadId",
                             adapter->thread, "allThreadsStopped", true, "hitBreakpointIds", hits));
}

const struct dap_command dap_move_commands[] = {
    {.name = "next", .handle = step_over},
    {.name = "stepIn", .handle = step_in},
    {.name = "stepOut", .handle = step_out},
    {.name = "stepBack", .handle = step_back},
    {.name = "continue", .handle = continue_forwards},
    {.name = "reverseContinue", .handle = continue_backwards},
    {.name = "restartFrame", .handle = restart_frame},
    {.name = "restart", .handle = restart},
    {.name = "pause", .handle = pause_run},
    {0},
};
