// Gives each thread of the process a debugger, and each connection a frontend on one of those. All
// that arrives is handled here, on one thread, in the order in which it came.
#include "server/server.h"

#include "base/text.h"
#include "server/cdp/cdp.h"
#include "server/dap/dap.h"
#include "server/debugger/cancel.h"
#include "server/jdwp/jdwp.h"
#include "server/page/pages.h"

#include <stdlib.h>
#include <string.h>

enum { STDIO_CLIENT = 1 };

// A request to pause is short, so the network thread parses no longer message.
enum { LONGEST_INTERRUPTION = 256 };

// What a CDP client chooses among under /json. The debugger starts when its first client comes.
struct served_thread {
    struct server *server;
    size_t index;
    struct debugger *debugger;
    char *refusal; // why the debugger could not be started, or NULL
};

struct connection {
    uint64_t client;
    struct cdp *cdp; // one of these two is NULL
    struct adapter *adapter;
};

struct server {
    const struct server_options *options;
    struct recorded_sources recorded;
    struct pages *pages;
    struct jobs jobs;
    struct listener *listener;
    struct jdwp_server *jdwp; // or NULL

    ARRAY(struct served_thread *) threads;
    text_list titles; // of the threads
    ARRAY(struct connection) connections;
};

static struct cancel *cancel_of(const struct server *server, size_t thread)
{
    return debugger_cancel(server->threads.items[thread]->debugger);
}

static bool is_interruption(const char *text, size_t size)
{
    json_t *message = size < LONGEST_INTERRUPTION ? json_loads(text, 0, NULL) : NULL;
    bool is = cdp_is_interruption(message) || adapter_is_interruption(message);
    json_decref(message);
    return is;
}

static void on_message(void *server, uint64_t client, size_t thread, const char *text, size_t size)
{
    (void)client;
    if (is_interruption(text, size))
        cancel_request_queued(cancel_of(server, thread));
}

static void on_leaving(void *server, uint64_t client, size_t thread)
{
    cancel_leaving_queued(cancel_of(server, thread), client);
}

static bool is_stdio_editor(const struct server *server, uint64_t client)
{
    return server->options->editor && client == STDIO_CLIENT;
}

static void connect_client(struct server *server, struct served_thread *thread,
                           struct arrival arrival)
{
    struct error error;
    if (!debugger_is_started(thread->debugger) && !thread->refusal &&
        !debugger_start(thread->debugger, "start", &error)) {
        thread->refusal = copy_text(error.text);
        server->options->on_error(error.text);
    }
    struct connection connection = {.client = arrival.client};
    bool is_greeted = is_stdio_editor(server, arrival.client) && server->options->editor->greeted;
    if (arrival.is_editor)
        connection.adapter = adapter_open(thread->debugger, &server->jobs, server->listener,
                                          arrival.client, is_greeted);
    else
        connection.cdp =
            cdp_open(thread->debugger, &server->jobs, server->listener, &arrival, thread->refusal);
    ARRAY_PUSH(&server->connections, connection);
}

static struct connection *connection_of(const struct server *server, uint64_t client)
{
    struct connection *connection = server->connections.items;
    while (connection->client != client)
        connection++;
    return connection;
}

static void close_connection(struct server *server, struct connection *connection)
{
    if (connection->adapter)
        adapter_close(connection->adapter);
    else
        cdp_close(connection->cdp);
    ARRAY_REMOVE(&server->connections, connection);
}

static void handle_message(const struct server *server, struct arrival arrival)
{
    const struct connection *connection = connection_of(server, arrival.client);
    struct cancel *cancel = cancel_of(server, arrival.target);
    if (is_interruption(arrival.text, arrival.size))
        cancel_request_taken(cancel);
    cancel_set_asker(cancel, arrival.client);
    if (connection->adapter)
        adapter_handle(connection->adapter, arrival.text);
    else
        cdp_handle(connection->cdp, arrival.text);
    cancel_set_asker(cancel, 0);
}

static void handle(struct server *server, struct arrival arrival)
{
    struct served_thread *thread = server->threads.items[arrival.target];
    if (arrival.type == ARRIVAL_CONNECTED) {
        connect_client(server, thread, arrival);
    } else if (arrival.type == ARRIVAL_MESSAGE) {
        handle_message(server, arrival);
    } else if (arrival.type == ARRIVAL_DISCONNECTED) {
        cancel_leaving_taken(cancel_of(server, arrival.target));
        close_connection(server, connection_of(server, arrival.client));
    }
    free(arrival.text);
    jobs_settle(&server->jobs);
    bool is_idle = listener_is_idle(server->listener);
    ARRAY_EACH (each, &server->threads) // the others may have had no idle moment since their turn
        if (is_idle || *each == thread)
            debugger_settle((*each)->debugger, is_idle);
    ARRAY_EACH (connection, &server->connections)
        if (connection->adapter)
            adapter_settle(connection->adapter);
}

static bool serve(struct server *server, struct error *error)
{
    for (;;) {
        struct arrival arrival = listener_take(server->listener);
        if (arrival.type == ARRIVAL_SHUTDOWN)
            return fail(error, "the web server has stopped working");
        handle(server, arrival);
        if (arrival.type == ARRIVAL_DISCONNECTED && is_stdio_editor(server, arrival.client))
            return true;
    }
}

static void wake(void *context)
{
    const struct served_thread *thread = context;
    listener_wake(thread->server->listener, thread->index);
}

static void wake_for_job(void *context)
{
    const struct server *server = context;
    listener_wake(server->listener, 0);
}

static void tell_of_error(void *context, const char *text)
{
    const struct served_thread *thread = context;
    thread->server->options->on_error(text);
}

// `number` counts the process's Workers from 1, and is 0 for its main thread.
static bool add_thread(struct server *server, size_t number, struct error *error)
{
    const struct server_options *options = server->options;
    const struct worker *worker = number ? &options->process->workers.items[number - 1] : NULL;
    const char *file = basename(reader_path(server->recorded.reader));
    struct served_thread *thread = allocate(sizeof *thread);
    *thread = (struct served_thread){.server = server, .index = server->threads.count};
    ARRAY_PUSH(&server->threads, thread);
    ARRAY_PUSH(&server->titles, worker ? format_text("reprise: %s, Worker %zu %s", file, number,
                                                     basename(worker->url))
                                       : format_text("reprise: %s", file));
    struct debugger_options debugging = {
        .recorded = &server->recorded,
        .process = options->process,
        .thread = worker ? worker->thread : 0,
        .memory = options->memory,
        .is_interactive = true,
        .failure = thread->index ? NULL : options->failure_text,
        .wake = wake,
        .on_error = tell_of_error,
        .context = thread,
    };
    thread->debugger = debugger_new(debugging, error);
    return thread->debugger;
}

// The thread that was asked for comes first, since simple clients take the first.
static bool add_threads(struct server *server, struct error *error)
{
    const struct process *process = server->options->process;
    size_t first = 0;
    for (size_t i = 0; i < process->workers.count; i++)
        if (process->workers.items[i].thread == server->options->thread)
            first = i + 1;
    if (!add_thread(server, first, error))
        return false;
    for (size_t number = 0; number <= process->workers.count; number++)
        if (number != first && !add_thread(server, number, error))
            return false;
    return true;
}

static bool open_ports(struct server *server, struct error *error)
{
    const struct server_options *options = server->options;
    struct listener_options listening = {
        .host = options->host,
        .port = options->port,
        .editor_port = options->editor_port,
        .editor = options->editor ? options->editor->socket : 0,
        .titles = &server->titles,
        .browser = "reprise/" REPRISE_VERSION,
        .on_message = on_message,
        .on_leaving = on_leaving,
        .context = server,
        .find_page = pages_find,
        .page_context = server->pages,
        .on_refusal = options->on_error,
    };
    server->listener = listener_open(&listening, error);
    if (!server->listener)
        return false;
    if (listener_is_exposed(server->listener))
        options->on_error("--host is not a loopback address, so these ports take no password and "
                          "check no user: whoever can reach them can read all of the recording, "
                          "with its secrets");
    if (!runtime_of(options->process)->target->jdwp)
        return true;
    struct jdwp_options jdwp = {.host = options->host,
                                .port = options->jdwp_port,
                                .failure = options->failure,
                                .on_error = options->on_error};
    server->jdwp = jdwp_open(jdwp, error);
    return server->jdwp;
}

// The ports come first, so that the user hears of one that is in use before a long replay.
static bool start(struct server *server, struct error *error)
{
    const struct server_options *options = server->options;
    if (!add_threads(server, error) || !open_ports(server, error))
        return false;
    struct debugger *first = server->threads.items[0]->debugger;
    if (!debugger_start(first, options->at, error))
        return false;
    // To a JDWP client the start is earlier than the first frame, so that it hears of each class.
    bool is_start = text_is(options->at, "start");
    if (server->jdwp)
        jdwp_start(server->jdwp, first,
                   is_start ? (struct point){0} : debugger_present(first)->point);
    options->on_listening(options, listener_address(server->listener),
                          listener_editor_address(server->listener),
                          server->jdwp ? jdwp_address(server->jdwp) : NULL);
    return true;
}

// The debuggers' threads wake the listener, and the listener's thread cancels their work. So the
// debuggers stop before it closes, and are freed after.
static void stop(struct server *server)
{
    while (server->connections.count)
        close_connection(server, server->connections.items);
    jobs_close(&server->jobs);
    jdwp_close(server->jdwp);
    ARRAY_EACH (thread, &server->threads)
        debugger_stop((*thread)->debugger);
    listener_close(server->listener);
    ARRAY_EACH (thread, &server->threads) {
        debugger_free((*thread)->debugger);
        free((*thread)->refusal);
        free(*thread);
    }
    free(server->threads.items);
    free(server->connections.items);
    text_list_free(&server->titles);
}

bool serve_recording(struct reader *reader, const struct server_options *options,
                     struct error *error)
{
    struct server server = {.options = options, .pages = pages_open(reader)};
    server.jobs = jobs_open((struct job_queue_options){
        .reader = reader, .memory = options->memory, .wake = wake_for_job, .context = &server});
    bool is_fine = recorded_sources_open(&server.recorded, reader, error) &&
                   start(&server, error) && serve(&server, error);
    stop(&server);
    pages_close(server.pages);
    recorded_sources_close(&server.recorded);
    return is_fine;
}
