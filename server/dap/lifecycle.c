// How an editor comes and goes.
#include "server/dap/adapter.h"

#include "server/debugger/client.h"

#include <stdlib.h>

enum { ASYNC_DEPTH = 32 };

json_t *dap_capabilities(void)
{
    static const char *const supported[] = {
        "supportsBreakpointLocationsRequest",
        "supportsClipboardContext",
        "supportsCompletionsRequest",
        "supportsConditionalBreakpoints",
        "supportsConfigurationDoneRequest",
        "supportsDataBreakpoints",
        "supportsDelayedStackTraceLoading",
        "supportsEvaluateForHovers",
        "supportsExceptionInfoRequest",
        "supportsFunctionBreakpoints",
        "supportsHitConditionalBreakpoints",
        "supportsLoadedSourcesRequest",
        "supportsLogPoints",
        "supportsRestartFrame",
        "supportsRestartRequest",
        "supportsStepBack",
        "supportsANSIStyling",
    };
    json_t *all = json_pack("{s[{ss ss} {ss ss}] s[s]}", "exceptionBreakpointFilters", "filter",
                            "all", "label", "All Exceptions", "filter", "uncaught", "label",
                            "Uncaught Exceptions", "completionTriggerCharacters", ".");
    for (size_t i = 0; i < COUNT_OF(supported); i++)
        json_object_set_new(all, supported[i], json_true());
    return all;
}

static bool initialize(struct adapter *adapter, struct dap_request *request)
{
    const char *format = string_member(request->arguments, "pathFormat");
    if (format && !text_is(format, "path"))
        return fail_as(&request->error, ERROR_UNSUPPORTED,
                       "reprise takes paths, so pathFormat must be \"path\"");
    json_decref(adapter->abilities);
    adapter->abilities = json_incref((json_t *)request->arguments);
    if (adapter->is_greeted)
        request->is_answered = true;
    else
        dap_respond(adapter, request, dap_capabilities());
    adapter->is_greeted = false;
    dap_send_event(adapter, "initialized", NULL);
    return true;
}

static bool attach(struct adapter *adapter, struct dap_request *request)
{
    // VS Code adds the last of these to any configuration for Node.
    static const char *const folders[] = {"localRoot", "cwd", "__workspaceFolder"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        dap_add_root(adapter, string_member(request->arguments, folders[i]));
    char *here = realpath(".", NULL);
    dap_add_root(adapter, here);
    free(here);
    adapter->hides_libraries = !json_is_false(json_object_get(request->arguments, "justMyCode"));
    struct ignore_list ignored = {.has_runtime = true, .has_libraries = adapter->hides_libraries};
    return debugger_set_ignore_list(adapter->debugger, adapter->client, &ignored, &request->error);
}

static bool finish_configuration(struct adapter *adapter, struct dap_request *request)
{
    dap_respond(adapter, request, NULL);
    if (adapter->is_configured)
        return true;
    char *welcome = format_text("This is a replay. Its timeline is at http://%s/",
                                listener_address(adapter->listener));
    dap_send_note(adapter, welcome);
    free(welcome);
    debugger_set_async_depth(adapter->debugger, ASYNC_DEPTH);
    debugger_catch_up(adapter->debugger);
    debugger_show_console(adapter->debugger, adapter->client, true);

    adapter->is_configured = adapter->has_new_stop = true;
    adapter->reason = "entry";
    adapter_settle(adapter);
    const char *failure = debugger_failure(adapter->debugger);
    if (failure)
        dap_on_console_note(adapter, "error", failure);
    return true;
}

// There is no program to end, and the recording goes on being served.
static bool disconnect(struct adapter *adapter, struct dap_request *request)
{
    dap_respond(adapter, request, NULL);
    listener_hang_up(adapter->listener, adapter->client);
    return true;
}

const struct dap_command dap_lifecycle_commands[] = {
    {.name = "initialize", .handle = initialize},
    {.name = "attach", .handle = attach},
    {.name = "launch", .handle = attach},
    {.name = "configurationDone", .handle = finish_configuration},
    {.name = "disconnect", .handle = disconnect},
    {0},
};
