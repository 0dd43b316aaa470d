#include "server/cdp/session.h"

#include <stdlib.h>
#include <string.h>

static void enable(struct session *session, const struct request *request)
{
    struct client *client = client_of(session, request->client);
    if (!client->has_runtime)
        ARRAY_EACH (context, &session->contexts)
            send_text(session, client->id, *context);
    client->has_runtime = true;
    journal_show(session);
    reply_empty(session, request);
}

static void disable(struct session *session, const struct request *request)
{
    struct client *client = client_of(session, request->client);
    client->has_runtime = false;
    client->shown = (struct shown){0};
    reply_empty(session, request);
}

static void release(struct session *session, const struct request *request)
{
    struct client *client = client_of(session, request->client);
    reply_empty(session, request);
    if (client->released)
        return;
    client->released = true;
    announce_pause(session, client);
    if (!session->target && session->options->greeting && !session->has_moved &&
        client->has_runtime)
        tell_console(session, client->id, console_line("error", session->options->greeting));
}

// VS Code's js-debug asks for `process.pid` as it attaches, and may later kill the process of that
// number on this machine. It gets one that Linux never gives out.
static void evaluate_globally(struct session *session, const struct request *request)
{
    static const char question[] = "process.pid", stand_in[] = "2147483647 ";
    char *text = copy_text(request->text);
    for (char *at = text;
         !string_member(request->params, "objectGroup") && (at = strstr(at, question));)
        memcpy(at, stand_in, sizeof question - 1);
    struct request harmless = *request;
    harmless.text = text;
    evaluate(session, &harmless);
    free(text);
}

// DevTools asks so as to know whether what was typed is complete.
static void compile_script(struct session *session, const struct request *request)
{
    viewer_open_console(session);
    ask_viewer(session, request);
}

const struct method runtime_methods[] = {
    {"enable", enable},
    {"disable", disable},
    {"runIfWaitingForDebugger", release},
    {"evaluate", evaluate_globally},
    {"callFunctionOn", ask_viewer},
    {"compileScript", compile_script},
    {"runScript", ask_viewer},
    {"awaitPromise", ask_viewer},
    {"getProperties", ask_viewer},
    {"getExceptionDetails", ask_viewer},
    {"getHeapUsage", ask_viewer},
    {"getIsolateId", ask_viewer},
    {"globalLexicalScopeNames", ask_viewer},
    {"queryObjects", ask_viewer},
    {"releaseObject", ask_viewer},
    {"releaseObjectGroup", ask_viewer},
    {"discardConsoleEntries", reply_empty},
    {"setAsyncCallStackDepth", set_async_depth},
    {"terminateExecution", reply_empty}, // it has interrupted any evaluation by now
    {0},
};
