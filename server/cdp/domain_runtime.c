#include "server/cdp/session.h"

static void enable(struct session *session, const struct request *request)
{
    struct client *client = client_of(session, request);
    if (!client->has_runtime)
        ARRAY_EACH (context, &session->contexts)
            send_text(session, client->id, *context);
    client->has_runtime = true;
    reply_empty(session, request);
}

static void disable(struct session *session, const struct request *request)
{
    client_of(session, request)->has_runtime = false;
    reply_empty(session, request);
}

static void release(struct session *session, const struct request *request)
{
    struct client *client = client_of(session, request);
    reply_empty(session, request);
    if (client->released)
        return;
    client->released = true;
    announce_pause(session, client);
    if (!session->target && session->options->greeting && session->last_move.kind == TO_START)
        tell_consoles(session, "error", session->options->greeting);
}

const struct method runtime_methods[] = {
    {"enable", enable},
    {"disable", disable},
    {"runIfWaitingForDebugger", release},
    {"evaluate", evaluate},
    {"callFunctionOn", ask_viewer},
    {"compileScript", ask_viewer},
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
