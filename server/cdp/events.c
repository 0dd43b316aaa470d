// Tells the client what happens in the debugger, in the domains that it has enabled.
#include "server/cdp/connection.h"

#include <stdlib.h>

static void announce_only_context(struct cdp *cdp)
{
    const char *title = debugger_target(cdp->debugger)->runtime->title;
    cdp_emit(cdp, "Runtime.executionContextCreated",
             json_pack("{s{si ss ss so}}", "context", "id", MAIN_CONTEXT, "origin", "", "name",
                       title, "uniqueId", json_sprintf("reprise.%u", cdp->targets_left)));
    cdp->contexts_announced = 1;
}

void cdp_announce_contexts(struct cdp *cdp)
{
    if (!cdp->has_runtime)
        return;
    if (!cdp_inspector(cdp)) {
        if (!cdp->contexts_announced)
            announce_only_context(cdp);
        return;
    }
    struct error error;
    const text_list *contexts =
        cdp_inspector(cdp)->contexts(debugger_target(cdp->debugger), &error);
    if (!contexts)
        debugger_complain(cdp->debugger, &error);
    while (contexts && cdp->contexts_announced < contexts->count)
        cdp_send(cdp, contexts->items[cdp->contexts_announced++]);
}

// The built-in DevTools would list compiled code beside its originals, often under the same name.
// It lists no script that is marked as the result of a live edit, but uses that script's map as
// usual. It loads no map for a library, which is ignored.
static bool is_listed_by_originals(struct code *code)
{
    return code->originals.count &&
           !source_is_library((struct source){.code = code, .original = OWN_TEXT});
}

// A map that the recording lacks is not named: a frontend would look for it on this machine, or on
// the network.
static void announce_script(struct cdp *cdp, const struct script *script)
{
    const char *method =
        script->has_failed ? "Debugger.scriptFailedToParse" : "Debugger.scriptParsed";
    if (!script->description) {
        cdp_emit(cdp, method, cdp_render_script(script));
        return;
    }
    char *event = format_text(
        "{\"method\":\"%s\",\"params\":{\"sourceMapURL\":\"%s\",\"isLiveEdit\":%s,%s}", method,
        script->code->map_url ?: "", is_listed_by_originals(script->code) ? "true" : "false",
        script->description + strlen("{"));
    cdp_send(cdp, event);
    free(event);
}

void cdp_announce_scripts(struct cdp *cdp, size_t first)
{
    const struct scripts *scripts = &debugger_target(cdp->debugger)->scripts;
    for (size_t i = first; cdp->has_debugger && i < scripts->list.count; i++)
        announce_script(cdp, scripts->list.items[i]);
}

void cdp_announce_pause(struct cdp *cdp)
{
    if (!cdp->has_debugger || !cdp->is_released)
        return;
    if (!cdp_inspector(cdp)) {
        cdp_emit(cdp, "Debugger.paused", cdp_render_pause(cdp));
        return;
    }
    char *event = cdp_inspector(cdp)->paused_event(debugger_target(cdp->debugger));
    cdp_send(cdp, event);
    free(event);
}

static const char *direction_of(const struct cdp *cdp)
{
    return debugger_is_backward(cdp->debugger) ? "backward" : "forward";
}

void cdp_announce_arrival(struct cdp *cdp)
{
    if (!cdp->has_time_travel)
        return;
    const struct target *target = debugger_target(cdp->debugger);
    struct point point = target->present->point;
    const char *shortfall = target->present->shortfall;
    struct source_spot shown = scripts_original(&target->scripts, target->present->location);
    static const char *const edges[] = {[EDGE_START] = "start", [EDGE_END] = "end"};
    char text[POINT_SIZE];
    point_format(point, text);
    cdp_emit(cdp, "TimeTravel.arrived",
             json_pack("{ss si si sI so si ss ss* so*}", "point", text, "process", point.process,
                       "thread", point.thread, "event", (json_int_t)point.event, "url",
                       json_text(shown.source.code ? source_url(shown.source) : ""), "lineNumber",
                       shown.spot.line, "direction", direction_of(cdp), "reached",
                       edges[target->present->reached], "shortfall",
                       shortfall ? json_text(shortfall) : NULL));
}

static void on_resumed(void *context)
{
    struct cdp *cdp = context;
    job_queue_withdraw(cdp->jobs->call_lines, cdp);
    if (cdp->has_debugger && cdp->is_released)
        cdp_emit(cdp, "Debugger.resumed", json_object());
}

static void on_stopped(void *cdp)
{
    cdp_announce_pause(cdp);
    cdp_announce_arrival(cdp);
    cdp_announce_exchanges(cdp);
}

// To a frontend it is as if one page had been left for another.
static void on_target_changed(void *context)
{
    struct cdp *cdp = context;
    cdp->contexts_announced = 0;
    cdp->profile_start = (struct point){0};
    cdp->targets_left++;
    if (cdp->has_runtime)
        cdp_emit(cdp, "Runtime.executionContextsCleared", json_object());
}

static void on_scripts_added(void *cdp, size_t first)
{
    cdp_announce_contexts(cdp);
    cdp_announce_scripts(cdp, first);
    cdp_announce_breakpoints(cdp, first);
}

static void on_progress(void *cdp, struct point point)
{
    cdp_emit(cdp, "TimeTravel.progress",
             json_pack("{si si sI}", "process", point.process, "thread", point.thread, "event",
                       (json_int_t)point.event));
}

static void on_idle(void *cdp)
{
    cdp_emit(cdp, "TimeTravel.idle", json_object());
}

static void on_complained(void *context, const char *text)
{
    struct cdp *cdp = context;
    if (cdp->has_time_travel)
        cdp_emit(cdp, "TimeTravel.trouble", json_pack("{so}", "message", json_text(text)));
}

static void on_turned(void *context)
{
    struct cdp *cdp = context;
    if (cdp->has_time_travel)
        cdp_emit(cdp, "TimeTravel.turned", json_pack("{ss}", "direction", direction_of(cdp)));
}

const struct client_ops cdp_client_ops = {
    .resumed = on_resumed,
    .stopped = on_stopped,
    .target_changed = on_target_changed,
    .scripts_added = on_scripts_added,
    .console_entry = cdp_console_entry,
    .console_cleared = cdp_console_cleared,
    .console_note = cdp_console_note,
    .printed = cdp_console_printed,
    .progress = on_progress,
    .idle = on_idle,
    .complained = on_complained,
    .turned = on_turned,
    .why_asked = cdp_announce_why,
};
