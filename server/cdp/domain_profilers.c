// What DevTools' Performance and Memory panels use.
#include "replayer/queries/query_ops.h"
#include "server/cdp/connection.h"

#include <stdlib.h>

static bool refuse_unless_available(struct cdp *cdp)
{
    const struct runtime_ops *runtime = debugger_target(cdp->debugger)->runtime;
    struct error error;
    if (runtime->queries->profile)
        return false;
    runtime_lacks(runtime, "a profile in DevTools", &error);
    char *text = format_text("%s; use `reprise profile`", error.text);
    cdp_refuse(cdp, CDP_FAILED, text);
    free(text);
    return true;
}

static void start_profile(struct cdp *cdp, const json_t *params)
{
    if (refuse_unless_available(cdp))
        return;
    cdp->profile_start = debugger_present(cdp->debugger)->point;
    cdp->profile_tick = debugger_present(cdp->debugger)->tick;
    cdp_reply_empty(cdp, params);
}

// It covers the way that the present has come since the start, or else the whole run.
static void stop_profile(struct cdp *cdp, const json_t *params)
{
    (void)params;
    if (refuse_unless_available(cdp))
        return;
    const struct target *target = debugger_target(cdp->debugger);
    const struct stop *now = target->present;
    struct profile_options options = {.recorded = target->recorded, .interrupt = target->interrupt};
    if (cdp->profile_start.process && cdp->profile_tick != now->tick) {
        bool went_back = now->tick < cdp->profile_tick;
        options.from = went_back ? now->point : cdp->profile_start;
        options.until = went_back ? cdp->profile_start : now->point;
    }
    cdp->profile_start = (struct point){0};

    struct error error;
    debugger_begin_work(cdp->debugger);
    json_t *profile = target->runtime->queries->profile(target->timeline, &options, &error);
    debugger_end_work(cdp->debugger);
    if (profile)
        cdp_reply(cdp, json_pack("{so}", "profile", profile));
    else
        cdp_refuse(cdp, CDP_FAILED, error.text);
}

const struct cdp_method cdp_profiler_methods[] = {
    {"enable", cdp_reply_empty},
    {"disable", cdp_reply_empty},
    {"setSamplingInterval", cdp_reply_empty},
    {"start", start_profile},
    {"stop", stop_profile},
    {0},
};

// A snapshot collects garbage by itself.
const struct cdp_method cdp_heap_profiler_methods[] = {
    {"enable", cdp_reply_empty},
    {"disable", cdp_reply_empty},
    {"collectGarbage", cdp_reply_empty},
    {"takeHeapSnapshot", cdp_ask_present},
    {"getHeapObjectId", cdp_ask_present},
    {"getObjectByHeapObjectId", cdp_ask_present},
    {"addInspectedHeapObject", cdp_ask_present},
    {0},
};
