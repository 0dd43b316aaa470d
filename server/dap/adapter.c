// Carries an editor's messages in and out, and hears what happens in the debugger.
#include "server/dap/adapter.h"

#include "server/debugger/client.h"
#include "server/http/framing.h"

#include <stdlib.h>

static const struct dap_command *const command_tables[] = {
    dap_lifecycle_commands,  dap_move_commands,
    dap_stack_commands,      dap_variable_commands,
    dap_evaluation_commands, dap_source_commands,
    dap_breakpoint_commands, dap_data_breakpoint_commands,
};

void dap_send(struct adapter *adapter, json_t *message)
{
    json_object_set_new(message, "seq", json_integer(++adapter->sequence));
    char *text = json_finish(message), *frame = framing_wrap(text);
    listener_send(adapter->listener, adapter->client, frame, strlen(frame));
    free(frame);
    free(text);
}

json_t *dap_response(const json_t *message, json_t *body, const char *refusal)
{
    if (refusal && !body) // An `ErrorResponse` must have one.
        body = json_object();
    return json_pack("{ss si ss sb so* so*}", "type", "response", "request_seq",
                     int_member(message, "seq"), "command", string_member(message, "command") ?: "",
                     "success", !refusal, "message", refusal ? json_text(refusal) : NULL, "body",
                     body);
}

bool dap_respond(struct adapter *adapter, struct dap_request *request, json_t *body)
{
    dap_send(adapter, dap_response(request->message, body, NULL));
    request->is_answered = true;
    return true;
}

void dap_send_event(struct adapter *adapter, const char *event, json_t *body)
{
    dap_send(adapter, json_pack("{ss ss so*}", "type", "event", "event", event, "body", body));
}

static int first_number(const struct adapter *adapter, const char *ability)
{
    return !json_is_false(json_object_get(adapter->abilities, ability));
}

struct spot dap_read_spot(const struct adapter *adapter, const json_t *object)
{
    int line = int_member(object, "line"), column = int_member(object, "column");
    return (struct spot){
        .line = line > 0 ? line - first_number(adapter, "linesStartAt1") : 0,
        .column = column > 0 ? column - first_number(adapter, "columnsStartAt1") : 0,
    };
}

json_t *dap_with_spot(const struct adapter *adapter, json_t *object, struct spot spot)
{
    json_object_set_new(object, "line",
                        json_integer(spot.line + first_number(adapter, "linesStartAt1")));
    json_object_set_new(object, "column",
                        json_integer(spot.column + first_number(adapter, "columnsStartAt1")));
    return object;
}

static bool dispatch(struct adapter *adapter, struct dap_request *request)
{
    const char *name = string_member(request->message, "command");
    if (!name)
        return fail_as(&request->error, ERROR_INVALID,
                       "a request is a JSON object with a seq and a command");
    for (size_t i = 0; i < COUNT_OF(command_tables); i++)
        for (const struct dap_command *command = command_tables[i]; command->name; command++)
            if (text_is(name, command->name))
                return command->handle(adapter, request);
    return fail_as(&request->error, ERROR_UNSUPPORTED, "'%.200s' is not available in a replay",
                   name);
}

void adapter_handle(struct adapter *adapter, const char *message)
{
    json_t *parsed = json_parse_loosely(message);
    struct dap_request request = {.message = parsed,
                                  .arguments = json_object_get(parsed, "arguments")};
    bool fine = dispatch(adapter, &request);
    if (!request.is_answered)
        dap_send(adapter, dap_response(parsed, NULL, fine ? NULL : request.error.text));
    json_decref(parsed);
}

bool adapter_is_interruption(const json_t *message)
{
    const char *command = string_member(message, "command");
    return text_is(command, "pause") || text_is(command, "disconnect");
}

// An editor takes the response to its own move as the news that the program runs.
static void on_resumed(void *context)
{
    struct adapter *adapter = context;
    if (adapter->is_configured && !adapter->reason)
        dap_send_event(
            adapter, "continued",
            json_pack("{si sb}", "threadId", adapter->thread, "allThreadsContinued", true));
}

// An evaluation that is cut short causes a stop. The editor should get its response first, and the
// handler still uses its frames and handles, so the stop waits for adapter_settle().
static void on_stopped(void *context)
{
    struct adapter *adapter = context;
    adapter->has_new_stop = true;
    adapter->is_muted = false;
}

static void on_target_changed(void *context)
{
    struct adapter *adapter = context;
    adapter->codes_listed = 0;
    dap_drop_entries(adapter);
    dap_withdraw_data_breakpoints(adapter);
    dap_unbind_breakpoints(adapter);
}

static void on_scripts_added(void *context, size_t first)
{
    (void)first;
    dap_bind_breakpoints(context);
}

static const struct client_ops client_ops = {
    .resumed = on_resumed,
    .stopped = on_stopped,
    .target_changed = on_target_changed,
    .scripts_added = on_scripts_added,
    .console_entry = dap_on_console_entry,
    .console_cleared = dap_on_console_cleared,
    .console_note = dap_on_console_note,
    .printed = dap_on_printed,
};

void adapter_settle(struct adapter *adapter)
{
    if (adapter->has_new_stop) {
        adapter->has_new_stop = false;
        adapter->checkout_generation++; // the user may have edited files since the last stop
        dap_free_handles(adapter);
        stack_list_free(&adapter->stacks);
        if (adapter->is_configured)
            dap_announce_stop(adapter);
        adapter->reason = NULL;
    }
    dap_announce_sources(adapter);
}

struct adapter *adapter_open(struct debugger *debugger, const struct jobs *jobs,
                             struct listener *listener, uint64_t client, bool greeted)
{
    struct adapter *adapter = allocate(sizeof *adapter);
    *adapter = (struct adapter){
        .debugger = debugger,
        .jobs = jobs,
        .listener = listener,
        .client = client,
        .sequence = greeted,
        .is_greeted = greeted,
        .checkout_generation = 1,
        .thread = 1,
    };
    debugger_add_client(debugger, client, &client_ops, adapter);
    return adapter;
}

void adapter_close(struct adapter *adapter)
{
    jobs_withdraw(adapter->jobs, adapter);
    dap_free_breakpoints(adapter);
    debugger_remove_client(adapter->debugger, adapter->client);
    dap_free_handles(adapter);
    dap_drop_entries(adapter);
    dap_free_sources(adapter);
    stack_list_free(&adapter->stacks);
    text_list_free(&adapter->roots);
    json_decref(adapter->abilities);
    free(adapter->data_breakpoints.items);
    free(adapter);
}
