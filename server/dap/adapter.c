#include "server/dap/adapter.h"

#include "server/http/framing.h"

#include <stdlib.h>
#include <string.h>

static const struct command *const command_tables[] = {
    lifecycle_commands,  move_commands,   stack_commands,      variable_commands,
    evaluation_commands, source_commands, breakpoint_commands, data_breakpoint_commands};

const json_t *keep(struct adapter *adapter, json_t *json)
{
    json_array_append_new(adapter->scratch, json);
    return json;
}

const char *keep_text(struct adapter *adapter, char *text)
{
    const json_t *kept = text ? keep(adapter, json_string_nocheck(text)) : NULL;
    free(text);
    return json_string_value(kept);
}

static void send_message(struct adapter *adapter, json_t *message)
{
    json_object_set_new(message, "seq", json_integer(++adapter->sequence));
    char *text = json_finish(message), *frame = framed(text);
    listener_send(adapter->session->listener, adapter->client, frame, strlen(frame));
    free(frame);
    free(text);
}

json_t *response_to(const json_t *request, json_t *body, const char *refusal)
{
    const char *command = string_member(request, "command");
    return json_pack("{ss si ss sb so* so*}", "type", "response", "request_seq",
                     int_member(request, "seq"), "command", command ? command : "", "success",
                     !refusal, "message", refusal ? json_text(refusal) : NULL, "body", body);
}

bool respond(struct adapter *adapter, json_t *body)
{
    send_message(adapter, response_to(adapter->request, body, NULL));
    adapter->request = NULL;
    return true;
}

void emit(struct adapter *adapter, const char *event, json_t *body)
{
    send_message(adapter, json_pack("{ss ss so*}", "type", "event", "event", event, "body", body));
}

// An editor takes the answer to its own move as the news that the program runs.
static void hear(void *context, const char *message)
{
    struct adapter *adapter = context;
    if (starts_with(message, "{\"id\":")) {
        free(adapter->answer);
        adapter->answer = copy_text(message);
    } else if (!inspector_is_event(message, "Debugger.resumed")) {
        ARRAY_PUSH(&adapter->events, copy_text(message));
    } else if (!adapter->moving) {
        emit(adapter, "continued",
             json_pack("{si sb}", "threadId", paused_thread(adapter), "allThreadsContinued", true));
    }
}

const json_t *call(struct adapter *adapter, const char *method, json_t *params)
{
    char *request = inspector_request_text(method, params);
    session_handle(adapter->session, adapter->client, request);
    const json_t *answer =
        adapter->answer ? keep(adapter, json_parse_loosely(adapter->answer)) : NULL;
    const char *refusal = string_member(json_object_get(answer, "error"), "message");
    free(request);
    free(adapter->answer);
    adapter->answer = NULL;
    if (!json_object_get(answer, "result"))
        fail(&adapter->error, "%s", refusal ? refusal : "V8's answer cannot be read");
    return json_object_get(answer, "result");
}

static int first_number(const struct adapter *adapter, const char *ability)
{
    return !json_is_false(json_object_get(adapter->abilities, ability));
}

struct spot spot_from_editor(const struct adapter *adapter, const json_t *object)
{
    int line = int_member(object, "line") - first_number(adapter, "linesStartAt1"),
        column = int_member(object, "column") - first_number(adapter, "columnsStartAt1");
    return (struct spot){line < 0 ? 0 : line, column < 0 ? 0 : column};
}

json_t *with_spot(const struct adapter *adapter, json_t *object, struct spot spot)
{
    json_object_set_new(object, "line",
                        json_integer(spot.line + first_number(adapter, "linesStartAt1")));
    json_object_set_new(object, "column",
                        json_integer(spot.column + first_number(adapter, "columnsStartAt1")));
    return object;
}

static bool dispatch(struct adapter *adapter, const char *name, const json_t *arguments)
{
    if (!name)
        return fail(&adapter->error, "a request is a JSON object with a seq and a command");
    for (size_t i = 0; i < COUNT_OF(command_tables); i++)
        for (const struct command *command = command_tables[i]; command->name; command++)
            if (strcmp(command->name, name) == 0)
                return command->handle(adapter, arguments);
    return fail(&adapter->error, "'%.200s' is not available in a replay", name);
}

void adapter_handle(struct adapter *adapter, const char *message)
{
    const json_t *request = keep(adapter, json_parse_loosely(message));
    adapter->request = request ? request : json_null();
    bool fine =
        dispatch(adapter, string_member(request, "command"), json_object_get(request, "arguments"));
    if (adapter->request)
        send_message(adapter, response_to(request, NULL, fine ? NULL : adapter->error.text));
    adapter->request = NULL;
}

static void notice_scene(struct adapter *adapter)
{
    if (adapter->scenes == adapter->session->scenes)
        return;
    adapter->scenes = adapter->session->scenes;
    adapter->codes_known = 0;
    withdraw_data_breakpoints(adapter);
    unbind_breakpoints(adapter);
}

// The entries of a console come before their pause, and their handles must outlast it.
static void pass_on_events(struct adapter *adapter)
{
    text_list events = adapter->events;
    adapter->events = (text_list){0};
    ARRAY_EACH (text, &events) {
        if (inspector_is_event(*text, "Debugger.paused")) {
            json_array_clear(adapter->handles);
            json_object_clear(adapter->local_paths); // files may have been edited since
        }
    }
    ARRAY_EACH (text, &events) {
        json_t *params = json_object_get(keep(adapter, json_parse_loosely(*text)), "params");
        if (inspector_is_event(*text, "Runtime.consoleAPICalled"))
            emit_output(adapter, params);
        else if (inspector_is_event(*text, "Debugger.paused"))
            announce_stop(adapter, json_incref(params));
    }
    text_list_free(&events);
}

void adapter_settle(struct adapter *adapter)
{
    notice_scene(adapter);
    bind_breakpoints(adapter);
    pass_on_events(adapter);
    announce_sources(adapter);
    json_array_clear(adapter->scratch);
}

struct adapter *adapter_open(struct session *session, uint64_t client, bool greeted)
{
    struct adapter *adapter = allocate(sizeof *adapter);
    *adapter = (struct adapter){session,
                                client,
                                .sequence = greeted,
                                .greeted = greeted,
                                .scratch = json_array(),
                                .scenes = session->scenes,
                                .local_paths = json_object(),
                                .references = json_object(),
                                .announced = json_object(),
                                .frames = json_array(),
                                .handles = json_array()};
    session_admit(session, (struct client){client, hear, adapter});
    return adapter;
}

uint64_t adapter_client(const struct adapter *adapter)
{
    return adapter->client;
}

void adapter_close(struct adapter *adapter)
{
    free_breakpoints(adapter);
    free_data_breakpoints(adapter);
    session_dismiss(adapter->session, adapter->client);
    text_list_free(&adapter->events);
    text_list_free(&adapter->roots);
    json_t *owned[] = {adapter->abilities,  adapter->scratch,   adapter->local_paths,
                       adapter->references, adapter->announced, adapter->pause,
                       adapter->frames,     adapter->handles};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        json_decref(owned[i]);
    free(adapter);
}
