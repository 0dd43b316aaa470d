// The frames of the present, then those of what scheduled it, and then those of a JVM's other
// threads. A frame's id is its place, from 1.
#include "server/dap/adapter.h"

#include <ctype.h>
#include <string.h>

void list_frames(struct adapter *adapter)
{
    json_array_clear(adapter->frames);
    json_array_extend(adapter->frames, json_object_get(adapter->pause, "callFrames"));
    for (json_t *trace = json_object_get(adapter->pause, "asyncStackTrace"); trace;
         trace = json_object_get(trace, "parent")) {
        json_array_append(adapter->frames, trace);
        json_array_extend(adapter->frames, json_object_get(trace, "callFrames"));
    }
    json_t *thread;
    size_t index;
    json_array_foreach (json_object_get(adapter->pause, "threads"), index, thread)
        json_array_extend(adapter->frames, json_object_get(thread, "callFrames"));
}

int paused_thread(const struct adapter *adapter)
{
    return int_member(adapter->pause, "threadId") ?: THE_THREAD;
}

// Gives how many frames the thread has, and the place of its first.
static size_t find_frames(const struct adapter *adapter, int wanted, size_t *first)
{
    const json_t *threads = json_object_get(adapter->pause, "threads");
    size_t end = json_array_size(adapter->frames);
    for (size_t i = json_array_size(threads); i--; end = *first) {
        const json_t *thread = json_array_get(threads, i),
                     *frames = json_object_get(thread, "callFrames");
        *first = end - json_array_size(frames);
        if (frames && int_member(thread, "id") == wanted)
            return end - *first;
    }
    *first = 0;
    return end;
}

const json_t *chosen_frame(struct adapter *adapter, const json_t *arguments, size_t *number)
{
    int id = int_member(arguments, "frameId");
    *number = id ? (size_t)id - 1 : 0;
    const json_t *frame = json_array_get(adapter->frames, *number);
    if (string_member(frame, "callFrameId"))
        return frame;
    fail(&adapter->error, frame ? "that call has returned; $backOut() goes to where it was running"
                                : "there is no such frame");
    return NULL;
}

static json_t *describe_frame(struct adapter *adapter, size_t number)
{
    const json_t *frame = json_array_get(adapter->frames, number);
    const char *name = string_member(frame, "functionName"),
               *task = string_member(frame, "description");
    json_t *shown = json_pack("{si ss si si}", "id", (int)number + 1, "name",
                              name && *name ? name
                              : task        ? task
                                            : "<anonymous>",
                              "line", 0, "column", 0);
    if (task) {
        json_object_set_new(shown, "presentationHint", json_string("label"));
        return shown;
    }
    const json_t *location = json_object_get(frame, "location");
    json_object_set_new(shown, "canRestart", json_boolean(location));
    location = location ? location : frame;
    struct code *code =
        scripts_code(&adapter->session->scripts, inspector_location(location).script);
    return code ? with_place(adapter, shown, code_original(code, inspector_spot(location))) : shown;
}

static bool trace_stack(struct adapter *adapter, const json_t *arguments)
{
    size_t base, total = find_frames(adapter, int_member(arguments, "threadId"), &base);
    size_t first = (size_t)int_member(arguments, "startFrame"),
           most = (size_t)int_member(arguments, "levels");
    json_t *frames = json_array();
    for (size_t i = first; i < total && (!most || i - first < most); i++)
        json_array_append_new(frames, describe_frame(adapter, base + i));
    return respond(adapter, json_pack("{so si}", "stackFrames", frames, "totalFrames", (int)total));
}

static json_t *describe_scope(struct adapter *adapter, const json_t *scope, size_t frame)
{
    const char *type = string_member(scope, "type"), *name = string_member(scope, "name");
    type = type && *type ? type : "scope";
    bool is_local = !strcmp(type, "local");
    if (adapter->session->scene.jvm && name)
        type = name, name = NULL;
    char *title =
        format_text("%c%s%s%s", toupper(*type), type + 1, name ? ": " : "", name ? name : "");
    return json_pack("{so ss* si sb}", "name", json_take_text(title), "presentationHint",
                     is_local ? "locals" : NULL, "variablesReference",
                     scope_handle(adapter, scope, frame), "expensive", !strcmp(type, "global"));
}

static bool list_scopes(struct adapter *adapter, const json_t *arguments)
{
    size_t number, index;
    const json_t *frame = chosen_frame(adapter, arguments, &number);
    if (!frame && number >= json_array_size(adapter->frames))
        return false;
    json_t *scopes = json_array(), *scope;
    json_array_foreach (json_object_get(frame, "scopeChain"), index, scope)
        json_array_append_new(scopes, describe_scope(adapter, scope, number));
    return respond(adapter, json_pack("{so}", "scopes", scopes));
}

// A failure is shown in the user's own frame, which may be just before the throw.
static bool describe_exception(struct adapter *adapter, const json_t *arguments)
{
    (void)arguments;
    const json_t *thrown = json_object_get(adapter->pause, "data");
    const char *greeting = adapter->session->has_moved ? NULL : adapter->session->options->greeting;
    if (!thrown && !greeting)
        return fail(&adapter->error, "nothing is being thrown here");
    const char *kind = string_member(thrown, "className");
    char *text = greeting ? copy_text(greeting) : value_text(thrown, true);
    char *stack = strstr(text, "\n    at "); // of the generated code
    if (stack)
        *stack = 0;
    return respond(adapter, json_pack("{ss so ss}", "exceptionId",
                                      kind       ? kind
                                      : greeting ? "Failure"
                                                 : "Exception",
                                      "description", json_take_text(text), "breakMode", "always"));
}

const struct command stack_commands[] = {
    {"stackTrace", trace_stack},
    {"scopes", list_scopes},
    {"exceptionInfo", describe_exception},
    {0},
};
