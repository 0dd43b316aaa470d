// The stacks that scheduled the running task, the task before that, and so on. Capturing one for
// every task would slow the first pass several times over, so a search fetches each when it is
// wanted. V8 is not asked for them, since Node would turn on its async hooks and change the run.
#include "base/json_text.h"
#include "base/log.h"
#include "replayer/node/target/target.h"

#include <inttypes.h>
#include <stdlib.h>

// Each task takes up to a few tens of milliseconds, once.
enum { MOST_TASKS = 16, MOST_LINKS_KEPT = 1024, MOST_FRAMES = 1000 };

struct async_link {
    struct task task, parent;
    json_t *trace; // or NULL if only the runtime's frames were there
    UT_hash_handle hh;
};

static void hear_caller(void *context, struct message response, const void *data)
{
    json_t **trace = context;
    const char *name = data;
    if (response.type != RESPONSE_CALLER)
        return;
    if (!response.caller.script) {
        json_decref(*trace);
        *trace = json_pack("{so s[]}", "description", json_text(name), "callFrames");
        return;
    }
    json_t *frames = json_object_get(*trace, "callFrames");
    const char *script = name + strlen(name) + 1;
    if (json_array_size(frames) == MOST_FRAMES)
        return;
    json_array_append_new(
        frames,
        json_pack("{so so so si si}", "functionName", json_text(name), "scriptId",
                  json_sprintf("%" PRIu64, response.caller.script), "url",
                  json_take_text(format_text("%s%s", *script == '/' ? "file://" : "", script)),
                  "lineNumber", response.caller.line, "columnNumber", response.caller.column));
}

void node_forget_async_traces(struct node_target *node)
{
    struct async_link *link = node->async_links;
    HASH_CLEAR(hh, node->async_links);
    while (link) {
        struct async_link *next = link->hh.next;
        json_decref(link->trace);
        free(link);
        link = next;
    }
}

// Gives NULL if the search fails. The stop is then shown with a shorter trace.
static const struct async_link *link_of(struct node_target *node, struct task task)
{
    struct async_link *link;
    HASH_FIND(hh, node->async_links, &task, sizeof task, link);
    if (link)
        return link;
    struct async_link found = {.task = task};
    struct observer observer = {.handle = hear_caller, .context = &found.trace};
    struct error error;
    bool is_found = RETRY_IF_KILLED(
        &error, cursor_describe_task(node->cursor, task, observer, &found.parent, &error));
    if (!is_found || !json_array_size(json_object_get(found.trace, "callFrames"))) {
        json_decref(found.trace);
        found.trace = NULL;
    }
    if (!is_found) {
        LOG("debugger", "no trace for a task, with error code %d", error.code);
        return NULL;
    }
    link = allocate(sizeof *link);
    *link = found;
    HASH_ADD(hh, node->async_links, task, sizeof task, link);
    return link;
}

json_t *node_async_trace(struct node_target *node, const struct replica *replica)
{
    if (HASH_COUNT(node->async_links) > MOST_LINKS_KEPT)
        node_forget_async_traces(node);
    json_t *root = json_object(), *last = root;
    struct task task = node_status_of(replica_status(replica)).origin;
    int wanted = node->base.conditions->async_depth;
    for (int visited = 0; task.number && visited < MOST_TASKS && wanted > 0; visited++) {
        const struct async_link *link = link_of(node, task);
        if (!link)
            break;
        task = link->parent;
        if (!link->trace)
            continue;
        json_t *next = json_deep_copy(link->trace); // another thread may be reading an earlier copy
        json_object_set_new(last, "parent", next);
        last = next;
        wanted--;
    }
    json_t *trace = json_incref(json_object_get(root, "parent"));
    json_decref(root);
    return trace;
}
