// Hands what arrives to its target's session, or to an editor's adapter, one at a time.
#include "replayer/jvm/search/test_points.h"
#include "server/cdp/interrupt.h"
#include "server/dap/dap.h"
#include "server/jdwp/jdwp.h"
#include "server/page/pages.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_CLIENT = 1 };

struct server {
    const struct server_options *options;
    struct recorded_sources recorded;
    struct listener *listener;
    ARRAY(struct session) sessions; // by target
    ARRAY(struct adapter *) adapters;
    struct history *history; // if the process is a JVM
    struct jdwp_server jdwp;
    const char *at;             // where it opens
    char statement[POINT_SIZE]; // the point of a Java test's start or end, once it is found
};

static struct adapter **adapter_of(const struct server *server, uint64_t client)
{
    struct adapter **adapter = server->adapters.items;
    while (adapter_client(*adapter) != client)
        adapter++;
    return adapter;
}

static bool is_stdio_editor(const struct server *server, struct arrival arrival)
{
    return server->options->editor && arrival.client == FIRST_CLIENT;
}

static void take_from_editor(struct server *server, struct session *session, struct arrival arrival)
{
    if (arrival.type == ARRIVAL_CONNECTED) {
        bool greeted = is_stdio_editor(server, arrival) && server->options->editor->greeted;
        ARRAY_PUSH(&server->adapters, adapter_open(session, arrival.client, greeted));
        return;
    }
    struct adapter **adapter = adapter_of(server, arrival.client);
    if (arrival.type == ARRIVAL_MESSAGE) {
        adapter_handle(*adapter, arrival.text);
        return;
    }
    adapter_close(*adapter);
    *adapter = server->adapters.items[--server->adapters.count];
}

static void take(struct server *server, struct arrival arrival)
{
    struct session *session = &server->sessions.items[arrival.target];
    if (arrival.type == ARRIVAL_MESSAGE)
        interrupt_message_taken(arrival.text, arrival.size);
    else if (arrival.type == ARRIVAL_DISCONNECTED)
        interrupt_leaving_taken();
    interrupt_set_asker(arrival.type == ARRIVAL_MESSAGE ? arrival.client : 0);
    if (arrival.is_editor)
        take_from_editor(server, session, arrival);
    else if (arrival.type == ARRIVAL_CONNECTED)
        session_admit(session, (struct client){arrival.client});
    else if (arrival.type == ARRIVAL_DISCONNECTED)
        session_dismiss(session, arrival.client);
    else if (arrival.type == ARRIVAL_NUDGE)
        session_take_news(session);
    else
        session_handle(session, arrival.client, arrival.text);
    interrupt_set_asker(0);
    free(arrival.text);

    if (listener_is_idle(server->listener))
        session_rest(session);
    ARRAY_EACH (adapter, &server->adapters)
        adapter_settle(*adapter);
    if (listener_is_idle(server->listener))
        forecast_start(session);
}

static bool serve(struct server *server, struct error *error)
{
    for (struct arrival arrival;
         (arrival = listener_take(server->listener)).type != ARRIVAL_SHUTDOWN;) {
        take(server, arrival);
        if (arrival.type == ARRIVAL_DISCONNECTED && is_stdio_editor(server, arrival))
            return true;
    }
    return fail(error, "the web server has stopped working");
}

// The one that was asked for comes first, since simple clients take that.
static void list_targets(struct server *server, const struct process *process, text_list *titles)
{
    const char *file = basename(reader_path(server->recorded.reader));
    for (int wanted = 1; wanted >= 0; wanted--) {
        for (size_t i = 0; i <= process->workers.count; i++) {
            const struct worker *worker = i ? &process->workers.items[i - 1] : NULL;
            int thread = worker ? worker->thread : 0;
            if ((thread == server->options->thread) != wanted)
                continue;
            ARRAY_PUSH(&server->sessions,
                       (struct session){server->options, &server->recorded, .target = titles->count,
                                        .scene = {NULL, process, thread}});
            ARRAY_PUSH(titles, worker ? format_text("reprise: %s, Worker %zu %s", file, i,
                                                    basename(worker->url))
                                      : format_text("reprise: %s", file));
        }
    }
}

// A test's statement is looked for once, for the clients of all protocols.
static bool find_jvm_opening(struct server *server, struct error *error)
{
    struct jvm_point point;
    if (!point_is_test(point_of(server->at)))
        return true;
    if (!jvm_find_point(server->history, &server->recorded, server->at, &point, error))
        return false;
    history_set_present(server->history, point);
    point_format(point_from_jvm(point_of(server->at).process, point), server->statement);
    server->at = server->statement;
    return true;
}

static bool start_jvm(struct server *server, struct error *error)
{
    const struct server_options *options = server->options;
    struct session *session = server->sessions.items;
    struct jdwp_server *jdwp = &server->jdwp;
    if (!socket_listen_as_usual(&jdwp->socket, options->host, options->jdwp_port, USUAL_JDWP_PORT,
                                "--jdwp-port", error))
        return false;
    struct timeline_options shared = {.has_first_pass = true,
                                      .memory = options->memory,
                                      .wake = session_nudge,
                                      .context = session};
    struct timeline *timeline =
        timeline_open(server->recorded.reader, options->process, 0, shared, error);
    if (!timeline) {
        close(jdwp->socket.fd);
        return false;
    }
    server->history = history_open_on(timeline, -1);
    timeline_close(timeline);
    history_set_present(server->history, history_point(server->history, options->at));
    if (!find_jvm_opening(server, error)) {
        close(jdwp->socket.fd);
        history_close(server->history);
        server->history = NULL;
        return false;
    }
    session->history = jdwp->history = server->history;
    jdwp->at = server->at;
    jdwp->failure = options->failure;
    jdwp->on_trouble = options->on_trouble;
    jdwp_start(jdwp);
    return true;
}

// The ports come first, so that one in use is known before a long first pass.
static bool start(struct server *server, const text_list *titles, struct pages *pages,
                  struct error *error)
{
    const struct server_options *options = server->options;
    struct listener_options listening = {
        .host = options->host,
        .port = options->port,
        .editor_port = options->editor_port,
        .editor = options->editor ? options->editor->socket : 0,
        .titles = titles,
        .browser = "reprise/" REPRISE_VERSION,
        .on_message = interrupt_message_arrived,
        .on_leaving = interrupt_leaving_arrived,
        .find_page = pages_find,
        .page_context = pages,
        .on_refusal = options->on_trouble,
    };
    int interrupt = interrupt_open(error);
    if (interrupt < 0 || !(server->listener = listener_open(&listening, error)))
        return false;
    if (listener_is_exposed(server->listener))
        options->on_trouble("--host is not a loopback address, so these ports take no password and "
                            "check no user: whoever can reach them can read all of the recording, "
                            "with its secrets");
    ARRAY_EACH (session, &server->sessions) {
        session->listener = server->listener;
        session->interrupt = interrupt;
    }
    if ((runs_java(options->process) && !start_jvm(server, error)) ||
        !session_open(server->sessions.items, server->at, error))
        return false;
    options->on_listening(options, listener_address(server->listener),
                          listener_editor_address(server->listener),
                          server->history ? server->jdwp.socket.address : NULL);
    return true;
}

bool serve_recording(struct reader *reader, const struct server_options *options,
                     struct error *error)
{
    struct server server = {.options = options, .at = options->at};
    struct pages *pages = pages_open(reader);
    text_list titles = {0};
    bool fine = recorded_sources_open(&server.recorded, reader, error);
    list_targets(&server, options->process, &titles);
    fine = fine && start(&server, &titles, pages, error) && serve(&server, error);
    ARRAY_EACH (adapter, &server.adapters)
        adapter_close(*adapter);
    ARRAY_EACH (session, &server.sessions)
        session_close(session);
    if (server.history)
        jdwp_stop(&server.jdwp);
    history_close(server.history);
    listener_close(server.listener);
    pages_close(pages);
    recorded_sources_close(&server.recorded);
    text_list_free(&titles);
    free(server.adapters.items);
    free(server.sessions.items);
    return fine;
}
