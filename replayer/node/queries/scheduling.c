// Follows a task back through the code that scheduled it.
#include "base/log.h"
#include "replayer/node/queries/queries.h"

enum { MOST_FRAMES = 1000, MOST_TASKS = 16 };

// The stack that scheduled one task.
struct link {
    const struct scripts *scripts;
    bool wants_await; // itself, and not the callers of its function
    json_t *json;
};

static void take_caller(void *context, struct message response, const void *data)
{
    struct link *link = context;
    json_t *frames = json_object_get(link->json, "frames");
    bool is_wanted = (response.type == RESPONSE_AWAITER) == link->wants_await;
    if (!response.caller.script)
        json_object_set_new(link->json, "description", json_text(data));
    else if (is_wanted && json_array_size(frames) < MOST_FRAMES)
        json_array_append_new(
            frames, js_frame_json(data, js_original(link->scripts, (int)response.caller.script,
                                                    response.caller.line, response.caller.column)));
}

static bool has_users_frame(const json_t *frames)
{
    json_t *frame;
    size_t index;
    json_array_foreach (frames, index, frame)
        if (js_url_is_users(string_member(frame, "url")))
            return true;
    return false;
}

// Adds the link if it has any of the user's frames, and gives the task that they ran in.
static struct task add_link(json_t *links, struct target *target, struct task task,
                            bool wants_await)
{
    struct link link = {.scripts = &target->scripts,
                        .wants_await = wants_await,
                        .json = json_pack("{ss s[]}", "description", "", "frames")};
    struct task parent;
    struct error error;
    if (!cursor_describe_task(node_target(target)->cursor, task,
                              (struct observer){.handle = take_caller, .context = &link}, &parent,
                              &error)) {
        LOG("queries", "a stack is shown without the rest of its tasks: error %d", error.code);
        parent.number = 0;
    }
    if (has_users_frame(json_object_get(link.json, "frames")))
        json_array_append(links, link.json);
    json_decref(link.json);
    return parent;
}

json_t *js_describe_scheduling(struct target *target, struct task task, struct task origin,
                               size_t most)
{
    json_t *links = json_array();
    for (int i = 0; origin.number && i < MOST_TASKS && json_array_size(links) < most; i++) {
        origin = add_link(links, target, origin, false);
        if (i == 0 && !json_array_size(links) && task.series == PROMISE_TASKS)
            add_link(links, target, task, true);
    }
    return links;
}
