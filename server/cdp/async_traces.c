// The stacks that scheduled the running task, the task before that, and so on. Capturing one for
// every task would slow the first pass several times over, so a scout fetches each when it is
// wanted.
#include "base/json_text.h"
#include "server/cdp/session.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// Each takes up to a few tens of milliseconds, once.
enum { MOST_TASKS = 16, LINKS_KEPT = 1024, MOST_FRAMES = 1000 };

static void hear_caller(void *context, struct message report, const void *data)
{
    json_t **trace = context;
    const char *name = data;
    if (!report.caller.script) {
        json_decref(*trace);
        *trace = json_pack("{so s[]}", "description", json_text(name), "callFrames");
        return;
    }
    json_t *frames = json_object_get(*trace, "callFrames"); // jansson takes NULL for it
    const char *script = name + strlen(name) + 1;
    char *id = format_text("%" PRIu64, report.caller.script);
    char *url = format_text("%s%s", *script == '/' ? "file://" : "", script);
    if (json_array_size(frames) < MOST_FRAMES)
        json_array_append_new(frames,
                              json_pack("{so ss so si si}", "functionName", json_text(name),
                                        "scriptId", id, "url", json_text(url), "lineNumber",
                                        report.caller.line, "columnNumber", report.caller.column));
    free(url);
    free(id);
}

void async_traces_free(struct session *session)
{
    ARRAY_EACH (link, &session->async_links)
        json_decref(link->trace);
    free(session->async_links.items);
    memset(&session->async_links, 0, sizeof session->async_links);
}

static const struct async_link *link_of(struct session *session, struct task task)
{
    ARRAY_EACH (link, &session->async_links)
        if (link->task.series == task.series && link->task.number == task.number)
            return link;
    struct async_link link = {task};
    struct error ignored; // the pause is shown without it
    bool found =
        RETRY_IF_KILLED(&ignored, cursor_describe_task(session->scene.cursor, task,
                                                       (struct observer){hear_caller, &link.trace},
                                                       &link.parent, &ignored));
    if (!found || !json_array_size(json_object_get(link.trace, "callFrames"))) {
        json_decref(link.trace);
        link.trace = NULL;
    }
    if (!found)
        return NULL;
    ARRAY_PUSH(&session->async_links, link);
    return &session->async_links.items[session->async_links.count - 1];
}

char *async_trace_at(struct session *session, const struct replica *replica)
{
    if (session->async_links.count > LINKS_KEPT)
        async_traces_free(session);
    json_t *root = json_object(), *last = root;
    struct task task = node_status_of(replica_status(replica)).origin;
    for (int visited = 0, shown = 0;
         task.number && visited < MOST_TASKS && shown < session->async_depth; visited++) {
        const struct async_link *link = link_of(session, task);
        if (!link)
            break;
        task = link->parent;
        if (!link->trace)
            continue;
        json_t *next = json_copy(link->trace);
        json_object_set_new(last, "parent", next);
        last = next;
        shown++;
    }
    char *text = last == root ? NULL : json_dumps(json_object_get(root, "parent"), JSON_COMPACT);
    json_decref(root);
    return text;
}

// V8 is not told, since it would have Node turn on its async hooks, which changes the run.
void set_async_depth(struct session *session, const struct request *request)
{
    forecast_stop(session);
    session->async_depth = int_member(request->params, "maxDepth");
    free(session->async_trace);
    session->async_trace =
        session->scene.jvm
            ? NULL
            : async_trace_at(session, cursor_present(session->scene.cursor)->replica);
    reply_empty(session, request);
}
