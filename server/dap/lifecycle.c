// How an editor comes and goes.
#include "server/dap/adapter.h"

#include <stdlib.h>
#include <string.h>

enum { ASYNC_DEPTH = 32 };

json_t *capabilities(void)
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

static bool initialize(struct adapter *adapter, const json_t *arguments)
{
    const char *format = string_member(arguments, "pathFormat");
    if (format && strcmp(format, "path") != 0)
        return fail(&adapter->error, "reprise takes paths, so pathFormat must be \"path\"");
    json_decref(adapter->abilities);
    adapter->abilities = json_incref((json_t *)arguments);
    if (adapter->greeted)
        adapter->request = NULL;
    else
        respond(adapter, capabilities());
    adapter->greeted = false;
    emit(adapter, "initialized", NULL);
    return true;
}

// VS Code adds the last of these to any configuration for Node.
static bool attach(struct adapter *adapter, const json_t *arguments)
{
    static const char *const folders[] = {"localRoot", "cwd", "__workspaceFolder"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        add_root(adapter, string_member(arguments, folders[i]));
    char *here = realpath(".", NULL);
    add_root(adapter, here);
    free(here);
    bool just_mine = !json_is_false(json_object_get(arguments, "justMyCode"));
    return call(adapter, "Debugger.setBlackboxPatterns",
                json_pack("{s[s]}", "patterns", just_mine ? "^node:|/node_modules/" : "^node:"));
}

static bool finish_configuration(struct adapter *adapter, const json_t *arguments)
{
    (void)arguments;
    respond(adapter, NULL);
    if (adapter->configured)
        return true;
    adapter->configured = true;
    adapter->reason = "entry";
    emit_note(adapter,
              keep_text(adapter, format_text("This is a replay. Its timeline is at http://%s/",
                                             listener_address(adapter->session->listener))));
    call(adapter, "Debugger.setAsyncCallStackDepth", json_pack("{si}", "maxDepth", ASYNC_DEPTH));
    logpoints_catch_up(adapter->session);
    call(adapter, "Runtime.enable", NULL);
    call(adapter, "Debugger.enable", NULL);
    call(adapter, "Runtime.runIfWaitingForDebugger", NULL);
    return true;
}

// There is nothing to end: the recording goes on being served.
static bool disconnect(struct adapter *adapter, const json_t *arguments)
{
    (void)arguments;
    respond(adapter, NULL);
    listener_hang_up(adapter->session->listener, adapter->client);
    return true;
}

static char *thread_name(const struct session *session)
{
    const struct process *process = session->scene.process;
    ARRAY_EACH (worker, &process->workers)
        if (worker->thread == session->scene.thread)
            return format_text("Process %d, Worker %td", process->id,
                               worker - process->workers.items + 1);
    return format_text("Process %d", process->id);
}

// An editor may ask before it has been told of the pause.
static json_t *list_java_threads(struct adapter *adapter)
{
    const json_t *pause = json_object_get(
        keep(adapter, json_parse_loosely(adapter->session->paused_event)), "params");
    json_t *threads = json_incref(json_object_get(pause, "threads")), *thread;
    size_t index;
    json_array_foreach (threads, index, thread)
        json_object_del(thread, "callFrames");
    return threads;
}

static bool list_threads(struct adapter *adapter, const json_t *arguments)
{
    (void)arguments;
    if (adapter->session->scene.jvm)
        return respond(adapter, json_pack("{so}", "threads", list_java_threads(adapter)));
    return respond(adapter, json_pack("{s[{si so}]}", "threads", "id", THE_THREAD, "name",
                                      json_take_text(thread_name(adapter->session))));
}

const struct command lifecycle_commands[] = {
    {"initialize", initialize},
    {"attach", attach},
    {"launch", attach},
    {"configurationDone", finish_configuration},
    {"disconnect", disconnect},
    {"threads", list_threads},
    {0},
};
