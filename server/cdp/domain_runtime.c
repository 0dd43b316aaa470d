// The Runtime domain.
#include "server/cdp/connection.h"

static void enable(struct cdp *cdp, const json_t *params)
{
    cdp->has_runtime = true;
    cdp_announce_contexts(cdp);
    debugger_show_console(cdp->debugger, cdp->client, true);
    cdp_reply_empty(cdp, params);
}

static void disable(struct cdp *cdp, const json_t *params)
{
    cdp->has_runtime = false;
    cdp->contexts_announced = 0;
    debugger_show_console(cdp->debugger, cdp->client, false);
    cdp_reply_empty(cdp, params);
}

static void release(struct cdp *cdp, const json_t *params)
{
    cdp_reply_empty(cdp, params);
    if (cdp->is_released)
        return;
    cdp->is_released = true;
    cdp_announce_pause(cdp);
    if (cdp->has_runtime && debugger_failure(cdp->debugger))
        cdp_console_note(cdp, "error", debugger_failure(cdp->debugger));
}

// VS Code's js-debug asks for the process id as it attaches, and may later kill the process of that
// number on this machine. What a user evaluates comes with an object group.
static void evaluate(struct cdp *cdp, const json_t *params)
{
    const char *expression = string_member(params, "expression");
    cdp->request.hides_pid =
        !string_member(params, "objectGroup") && expression && strstr(expression, "pid");
    cdp_evaluate(cdp, params);
}

// DevTools asks this to know whether what was typed is complete.
static void compile_script(struct cdp *cdp, const json_t *params)
{
    cdp->request.opens_console = true;
    cdp_ask_present(cdp, params);
}

const struct cdp_method cdp_runtime_methods[] = {
    {"enable", enable},
    {"disable", disable},
    {"runIfWaitingForDebugger", release},
    {"evaluate", evaluate},
    {"callFunctionOn", cdp_ask_present},
    {"compileScript", compile_script},
    {"runScript", cdp_ask_present},
    {"awaitPromise", cdp_ask_present},
    {"getProperties", cdp_ask_present},
    {"getExceptionDetails", cdp_ask_present},
    {"getHeapUsage", cdp_ask_present},
    {"getIsolateId", cdp_ask_present},
    {"globalLexicalScopeNames", cdp_ask_present},
    {"queryObjects", cdp_ask_present},
    {"releaseObject", cdp_ask_present},
    {"releaseObjectGroup", cdp_ask_present},
    {"discardConsoleEntries", cdp_reply_empty},
    {"setAsyncCallStackDepth", cdp_set_async_depth},
    {"terminateExecution", cdp_reply_empty}, // it has interrupted any evaluation by now
    {0},
};
