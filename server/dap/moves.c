// An editor's moves. Each is answered at once, and ends in one `stopped` event.
#include "server/dap/adapter.h"

#include <stdlib.h>
#include <string.h>

static struct position present_of(const struct adapter *adapter)
{
    return cursor_present(adapter->session->scene.cursor)->position;
}

static void begin(struct adapter *adapter, const char *reason, json_t *body)
{
    struct jvm_scene *jvm = adapter->session->scene.jvm;
    if (jvm && !jvm->stepping_thread)
        jvm->stepping_thread =
            int_member(json_object_get(adapter->request, "arguments"), "threadId");
    respond(adapter, body);
    adapter->reason = reason;
    adapter->moving = true;
    move_begin(adapter->session);
    adapter->moving = false;
}

static bool end(struct adapter *adapter, bool finished)
{
    if (!finished)
        adapter->reason = "pause";
    move_end(adapter->session);
    return true;
}

static bool step_forward(struct adapter *adapter, const char *method, const char *onward,
                         enum cursor_move_kind twin)
{
    const char *first = keep_text(adapter, inspector_request_text(method, NULL));
    begin(adapter, "step", NULL);
    return end(adapter,
               step_in_source(adapter->session, (struct cursor_move){FORWARD_STEP, .twin = twin},
                              first, keep_text(adapter, inspector_request_text(onward, NULL))));
}

static bool next(struct adapter *adapter, const json_t *arguments)
{
    (void)arguments;
    return step_forward(adapter, "Debugger.stepOver", "Debugger.stepOver", BACK_OVER);
}

static bool step_in(struct adapter *adapter, const json_t *arguments)
{
    (void)arguments;
    return step_forward(adapter, "Debugger.stepInto", "Debugger.stepInto", BACK_INTO);
}

static bool step_out(struct adapter *adapter, const json_t *arguments)
{
    (void)arguments;
    return step_forward(adapter, "Debugger.stepOut", "Debugger.stepOver", 0);
}

static bool step_back(struct adapter *adapter, const json_t *arguments)
{
    (void)arguments;
    begin(adapter, "step", NULL);
    return end(adapter,
               step_in_source(adapter->session, (struct cursor_move){BACK_OVER}, NULL, NULL));
}

// On its way a move may meet scripts that the first pass had not come to, and that a breakpoint was
// waiting for. Then it is made again.
static bool run_to_pause(struct adapter *adapter, struct cursor_move move, struct position from)
{
    struct session *session = adapter->session;
    session_take_news(session);
    bind_breakpoints(adapter);
    while (move_advance(session, move, NULL)) {
        if (!bind_breakpoints(adapter))
            return true;
        if (!move_advance(session, (struct cursor_move){TO_POSITION, .position = from}, NULL))
            break;
    }
    return false;
}

static bool end_run(struct adapter *adapter, bool finished, size_t changed)
{
    if (finished && changed) {
        adapter->reason = "data breakpoint";
        adapter->hit = adapter->data_breakpoints.items[changed - 1].id;
    }
    return end(adapter, finished);
}

static bool run_jvm(struct adapter *adapter, struct cursor_move move)
{
    struct session *session = adapter->session;
    struct jvm_scene *jvm = session->scene.jvm;
    struct jvm_point from = jvm->present;
    ARRAY_EACH (breakpoint, &adapter->data_breakpoints)
        ARRAY_PUSH(&jvm->watched, &breakpoint->subject);
    session_take_news(session);
    bind_breakpoints(adapter);
    bool finished;
    for (;; jvm->present = from) {
        heed_counted_hits(adapter);
        if (!(finished = move_advance(session, move, NULL)) || !bind_breakpoints(adapter))
            break;
    }
    notice_counted_hit(adapter);
    return end_run(adapter, finished, jvm->changed);
}

static bool run(struct adapter *adapter, enum cursor_move_kind kind)
{
    begin(adapter, kind == FORWARD_TO_PAUSE ? "end" : "entry",
          json_pack("{sb}", "allThreadsContinued", true));
    if (adapter->session->scene.jvm)
        return run_jvm(adapter, (struct cursor_move){kind});
    size_t count = adapter->data_breakpoints.count;
    struct cursor_watchpoint *watchpoints = allocate((count + 1) * sizeof *watchpoints);
    for (size_t i = 0; i < count; i++)
        watchpoints[i] = adapter->data_breakpoints.items[i].watchpoint;
    struct position from = present_of(adapter);
    bool finished = run_to_pause(
        adapter, (struct cursor_move){kind, .watchpoints = watchpoints, .watchpoint_count = count},
        from);
    free(watchpoints);
    if (finished)
        stop_at_counted_hits(adapter, from);
    return end_run(adapter, finished, cursor_present(adapter->session->scene.cursor)->watchpoint);
}

static bool run_forward(struct adapter *adapter, const json_t *arguments)
{
    (void)arguments;
    return run(adapter, FORWARD_TO_PAUSE);
}

static bool run_backward(struct adapter *adapter, const json_t *arguments)
{
    (void)arguments;
    return run(adapter, BACK_TO_PAUSE);
}

static bool restart_frame(struct adapter *adapter, const json_t *arguments)
{
    struct cursor_move move = {BACK_TO_ENTRY};
    struct jvm_scene *jvm = adapter->session->scene.jvm;
    const json_t *frame = chosen_frame(adapter, arguments, &move.frame);
    if (!frame)
        return false;
    if (jvm) {
        jvm->stepping_thread = jvm_frame_of(jvm, frame).thread;
        move.frame = frame_number(frame);
    }
    begin(adapter, "restart", NULL);
    return end(adapter, move_advance(adapter->session, move, NULL));
}

static bool restart(struct adapter *adapter, const json_t *arguments)
{
    (void)arguments;
    begin(adapter, "entry", NULL);
    return end(adapter, move_advance(adapter->session, (struct cursor_move){TO_START}, NULL));
}

// It has interrupted any move by now.
static bool pause_run(struct adapter *adapter, const json_t *arguments)
{
    (void)arguments;
    return respond(adapter, NULL);
}

static bool stands_on(const struct adapter *adapter, const struct breakpoint *breakpoint)
{
    json_t *id;
    size_t index;
    if (json_string_length(json_object_get(breakpoint->wish, "logMessage")))
        return false;
    json_array_foreach (json_object_get(adapter->pause, "hitBreakpoints"), index, id)
        ARRAY_EACH (binding, &breakpoint->bindings)
            if (binding->id && json_is_string(id) &&
                !strcmp(strchr(binding->id, ' ') + 1, json_string_value(id)))
                return true;
    return false;
}

void announce_stop(struct adapter *adapter, json_t *pause)
{
    const struct session *session = adapter->session;
    const char *reason = adapter->reason ? adapter->reason : "goto", *text = NULL;
    json_decref(adapter->pause);
    adapter->pause = pause;
    list_frames(adapter);

    json_t *hits = adapter->hit ? json_pack("[i]", adapter->hit) : json_array();
    ARRAY_EACH (breakpoint, &adapter->breakpoints) {
        if (!stands_on(adapter, breakpoint))
            continue;
        json_array_append_new(hits, json_integer(breakpoint->id));
        reason = adapter->hit ? reason : breakpoint->file ? "breakpoint" : "function breakpoint";
    }
    enum position_kind kind = !session->scene.jvm              ? present_of(adapter).kind
                              : json_object_get(pause, "data") ? POSITION_THROW
                                                               : POSITION_PLAIN;
    if (!session->has_moved && session->options->greeting)
        text = session->options->greeting;
    if (text || kind == POSITION_THROW)
        reason = "exception";
    else if (!json_array_size(hits) && (kind == POSITION_DEBUGGER ||
                                        json_array_size(json_object_get(pause, "hitBreakpoints"))))
        reason = "breakpoint";

    const char *description = !strcmp(reason, "end") ? "At the end of the recording"
                              : text                 ? "At the failure"
                                                     : NULL;
    emit(adapter, "stopped",
         json_pack("{ss ss* so* si sb so}", "reason", reason, "description", description, "text",
                   text ? json_text(text) : NULL, "threadId", paused_thread(adapter),
                   "allThreadsStopped", true, "hitBreakpointIds", hits));
    adapter->reason = NULL;
    adapter->hit = 0;
    adapter->muted = false;
}

const struct command move_commands[] = {
    {"next", next},
    {"stepIn", step_in},
    {"stepOut", step_out},
    {"stepBack", step_back},
    {"continue", run_forward},
    {"reverseContinue", run_backward},
    {"restartFrame", restart_frame},
    {"restart", restart},
    {"pause", pause_run},
    {0},
};
