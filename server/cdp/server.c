// Opens the timeline, and hands each request to its domain.
#include "server/cdp/interrupt.h"
#include "server/cdp/session.h"

#include <stdlib.h>
#include <string.h>

static const struct method profiler_methods[] = {
    {"enable", reply_empty}, {"disable", reply_empty}, {"setSamplingInterval", reply_empty}, {0}};

static const struct {
    const char *prefix;
    const struct method *methods;
} domains[] = {
    {"Debugger.", debugger_methods},
    {"Runtime.", runtime_methods},
    {"TimeTravel.", time_travel_methods},
    {"Profiler.", profiler_methods}, // frontends turn it on as they attach
};

static void dispatch(struct session *session, const struct request *request)
{
    for (size_t i = 0; i < COUNT_OF(domains); i++) {
        size_t length = strlen(domains[i].prefix);
        if (strncmp(request->method, domains[i].prefix, length) != 0)
            continue;
        for (const struct method *method = domains[i].methods; method->name; method++) {
            if (strcmp(request->method + length, method->name) == 0) {
                method->handle(session, request);
                return;
            }
        }
    }
    char *text = format_text("'%.200s' is not available in a replay", request->method);
    reply_error(session, request, CDP_NO_METHOD, text);
    free(text);
}

static void take_message(struct session *session, struct arrival arrival)
{
    interrupt_message_taken(arrival.text, arrival.size);
    json_t *message = message_parse(arrival.text);
    double id = json_number_value(json_object_get(message, "id"));
    bool has_id =
        json_is_number(json_object_get(message, "id")) && id >= INT32_MIN && id <= INT32_MAX;
    struct request request = {arrival.client, arrival.text, has_id ? (json_int_t)id : 0,
                              string_member(message, "method"), json_object_get(message, "params")};
    if (session->trouble)
        reply_error(session, &request, CDP_FAILED, session->trouble);
    else if (has_id && request.method)
        dispatch(session, &request);
    else
        reply_error(session, &request, CDP_PARSE_ERROR,
                    "a request is a JSON object with an id and a method");
    json_decref(message);
    free(arrival.text);
}

static void forget_client(struct session *session, uint64_t id)
{
    struct client *client = client_of(session, &(struct request){id});
    *client = session->clients.items[--session->clients.count];
    if (session->trouble)
        return;
    settings_will_change(session, FOR_WALKING);
    settings_remove_client(&session->settings, id, session->librarian);
    if (!session->clients.count) {
        session->backward = false;
        session->async_depth = 0;
        free(session->async_trace);
        session->async_trace = NULL;
    }
}

static bool brief(void *context, struct replica *scout, enum purpose purpose, struct error *error)
{
    const struct session *session = context;
    unsigned kinds =
        SETTING_HIDES | (purpose == FOR_PAUSING ? SETTING_BREAKPOINT | SETTING_PAUSES : 0);
    return settings_apply(&session->settings, scout, kinds, true, error);
}

static void nudge(void *context)
{
    const struct session *session = context;
    listener_nudge(session->listener, session->target);
}

static bool go_to_opening(struct session *session, const char *at, struct error *error)
{
    struct move move = {strcmp(at, "end") == 0 ? TO_END : TO_START};
    session->last_move.kind = TO_START;
    return (!point_process(at) || plan_go_to(session, at, &move, error)) &&
           arrive(session, move, NULL, error);
}

struct server {
    struct reader *reader;
    const struct process *process;
    struct listener *listener;
    int interrupt;
    ARRAY(struct session) sessions; // by target
};

static bool open_session(const struct server *server, struct session *session, const char *at,
                         struct error *error)
{
    struct timeline_client client = {brief, nudge, session, server->interrupt,
                                     session->options->memory};
    session->listener = server->listener;
    session->target = (size_t)(session - server->sessions.items);
    return (session->timeline =
                timeline_open(server->reader, server->process, session->thread, client, error)) &&
           go_to_opening(session, at, error) && library_catch_up(session, error);
}

static void close_session(struct session *session)
{
    forecast_stop(session);
    async_traces_free(session);
    text_list_free(&session->asked);
    free(session->async_trace);
    free(session->last_step);
    replica_free(session->viewer);
    replica_free(session->librarian);
    if (session->timeline)
        timeline_close(session->timeline);
    text_list_free(&session->scripts);
    text_list_free(&session->contexts);
    free(session->paused_event);
    free(session->trouble);
}

static void admit_client(const struct server *server, struct session *session, uint64_t id)
{
    struct error error;
    if (!session->timeline && !session->trouble &&
        !open_session(server, session, "start", &error)) {
        session->trouble = copy_text(error.text);
        session->options->on_trouble(error.text);
    }
    ARRAY_PUSH(&session->clients, (struct client){id});
}

static void take_news(struct session *session)
{
    struct error error;
    if (!session->trouble && !library_catch_up(session, &error))
        complain(session, error.text);
}

static void serve(const struct server *server)
{
    for (struct arrival arrival;
         (arrival = listener_take(server->listener)).type != ARRIVAL_SHUTDOWN;) {
        struct session *session = &server->sessions.items[arrival.target];
        if (arrival.type == ARRIVAL_CONNECTED)
            admit_client(server, session, arrival.client);
        else if (arrival.type == ARRIVAL_DISCONNECTED)
            forget_client(session, arrival.client);
        else if (arrival.type == ARRIVAL_NUDGE)
            take_news(session);
        else
            take_message(session, arrival);
        if (listener_is_idle(server->listener))
            forecast_start(session);
    }
}

// The one that was asked for comes first, since simple clients take that.
static void list_targets(struct server *server, const struct cdp_options *options,
                         text_list *titles)
{
    const char *file = basename(reader_path(server->reader));
    const struct process *process = server->process;
    for (int wanted = 1; wanted >= 0; wanted--) {
        for (size_t i = 0; i <= process->workers.count; i++) {
            const struct worker *worker = i ? &process->workers.items[i - 1] : NULL;
            int thread = worker ? worker->thread : 0;
            if ((thread == options->thread) != wanted)
                continue;
            ARRAY_PUSH(&server->sessions, (struct session){options, .thread = thread});
            ARRAY_PUSH(titles, worker ? format_text("reprise: %s, Worker %zu %s", file, i,
                                                    basename(worker->url))
                                      : format_text("reprise: %s", file));
        }
    }
}

// The port comes first, so that one in use is known before a long first pass.
bool cdp_serve(struct reader *reader, const struct process *process,
               const struct cdp_options *options, struct error *error)
{
    struct server server = {reader, process};
    text_list titles = {0};
    list_targets(&server, options, &titles);
    struct listener_options listening = {options->host, options->port, &titles,
                                         "reprise/" REPRISE_VERSION, interrupt_message_arrived};
    if ((server.interrupt = interrupt_open(error)) >= 0 &&
        (server.listener = listener_open(&listening, error)) &&
        open_session(&server, server.sessions.items, options->at, error)) {
        options->on_listening(listener_address(server.listener));
        serve(&server);
        fail(error, "the web server has stopped working");
    }
    ARRAY_EACH (session, &server.sessions)
        close_session(session);
    free(server.sessions.items);
    listener_close(server.listener);
    text_list_free(&titles);
    return false;
}
