#include "server/http/listener.h"

#include "server/http/clients.h"
#include "server/http/http.h"
#include "server/http/inbox.h"
#include "server/http/quotas.h"
#include "server/http/socket.h"

#include <signal.h>

// By default libwebsockets moves 4 KB for each poll, which is slow for the source of a large
// script.
enum { RECEIVE_SIZE = 64 << 10, SEND_SIZE = 4 << 20 };

// This is the customary port of a debug adapter that runs as a server.
enum { USUAL_EDITOR_PORT = 4711 };

// What libwebsockets keeps for each connection.
struct peer {
    struct client client;
    struct exchange exchange;
};

struct listener {
    struct listener_options options;
    struct discovery discovery;
    struct server_socket socket, editor_socket;
    char *address;
    struct inbox inbox;
    struct clients clients;
    struct lws_context *network;
    pthread_t thread;
    atomic_bool closing;
};

static bool has_room_for_client(const struct listener *listener)
{
    return listener->clients.count < CLIENT_LIMIT && inbox_has_room(&listener->inbox, 0);
}

static int confirm_upgrade(struct listener *listener, struct lws *connection, const char *protocol)
{
    if (!http_allow_upgrade(connection, &listener->discovery, protocol))
        return HANG_UP;
    if (has_room_for_client(listener))
        return CARRY_ON;
    http_refuse(connection, HTTP_STATUS_SERVICE_UNAVAILABLE, "Too many debuggers are connected.");
    return HANG_UP;
}

static int close_with(struct client *client, enum lws_close_status status, const char *reason)
{
    lws_close_reason(client->connection, status, (unsigned char *)reason, strlen(reason));
    return HANG_UP;
}

static void announce(struct listener *listener, const struct client *client, enum arrival_type type,
                     struct buffer message)
{
    inbox_put(&listener->inbox,
              (struct arrival){.type = type,
                               .client = client->id,
                               .text = (char *)message.data,
                               .size = message.size,
                               .target = client->target,
                               .is_editor = client->is_editor,
                               .is_browsers_devtools = client->is_browsers_devtools});
}

// Takes over the message. Returns false if the inbox is full.
static bool deliver(struct listener *listener, const struct client *client, struct buffer message)
{
    if (!inbox_has_room(&listener->inbox, message.size)) {
        free(message.data);
        return false;
    }
    if (listener->options.on_message)
        listener->options.on_message(listener->options.context, client->id, client->target,
                                     (const char *)message.data, message.size);
    announce(listener, client, ARRIVAL_MESSAGE, message);
    return true;
}

static int receive(struct listener *listener, struct client *client, const void *piece, size_t size)
{
    struct buffer *incoming = &client->incoming.pending;
    if (lws_frame_is_binary(client->connection))
        return close_with(client, LWS_CLOSE_STATUS_UNACCEPTABLE_OPCODE, "messages must be text");
    if (incoming->size + size > MESSAGE_LIMIT)
        return close_with(client, LWS_CLOSE_STATUS_MESSAGE_TOO_LARGE, "message too large");
    buffer_append(incoming, piece, size);
    if (!lws_is_final_fragment(client->connection))
        return CARRY_ON;
    struct buffer message = *incoming;
    *incoming = (struct buffer){0};
    return deliver(listener, client, message)
               ? CARRY_ON
               : close_with(client, LWS_CLOSE_STATUS_POLICY_VIOLATION, "too many messages waiting");
}

static int receive_from_editor(struct listener *listener, struct client *client, const char *piece,
                               size_t size)
{
    for (;;) {
        struct buffer message;
        enum framing_outcome outcome = framing_feed(&client->incoming, &piece, &size, &message);
        if (outcome == FRAMING_NEEDS_MORE)
            return CARRY_ON;
        if (outcome == FRAMING_BROKEN || !deliver(listener, client, message))
            return HANG_UP;
    }
}

static void connected(struct listener *listener, struct client *client, struct lws *connection,
                      bool is_editor)
{
    const struct discovery *discovery = &listener->discovery;
    clients_add(&listener->clients, client, connection);
    client->is_editor = is_editor;
    client->is_browsers_devtools = !is_editor && http_is_from_browsers_devtools(connection);
    if (!is_editor)
        client->target = (size_t)(http_target(connection, discovery) - discovery->targets.items);
    announce(listener, client, ARRIVAL_CONNECTED, (struct buffer){0});
}

static void disconnected(struct listener *listener, struct client *client)
{
    if (!client || !client->id) // the handshake failed halfway
        return;
    clients_remove(&listener->clients, client);
    if (listener->options.on_leaving)
        listener->options.on_leaving(listener->options.context, client->id, client->target);
    announce(listener, client, ARRIVAL_DISCONNECTED, (struct buffer){0});
}

// Hands a descriptor to libwebsockets, which closes it if that fails.
static bool adopt(struct lws_vhost *vhost, lws_adoption_type type, int fd)
{
    return lws_adopt_descriptor_vhost(vhost, type, (lws_sock_file_fd_type){.sockfd = fd},
                                      "debugger", NULL);
}

static void accept_connection(struct listener *listener, struct lws *port)
{
    bool for_editor = lws_get_socket_fd(port) == listener->editor_socket.fd;
    int fd = socket_accept_own(for_editor ? &listener->editor_socket : &listener->socket,
                               listener->options.on_refusal);
    if (fd < 0)
        return;
    if (!for_editor)
        lws_adopt_socket_vhost(lws_get_vhost(port), fd);
    else if (has_room_for_client(listener))
        adopt(lws_get_vhost(port), LWS_ADOPT_SOCKET, fd);
    else
        close(fd);
}

static int on_event(struct lws *connection, enum lws_callback_reasons reason, void *user,
                    void *data, size_t size)
{
    struct listener *listener = lws_context_user(lws_get_context(connection));
    struct peer *peer = user;
    struct client *client = user;
    switch (reason) {
    case LWS_CALLBACK_RAW_RX_FILE:
        accept_connection(listener, connection);
        return CARRY_ON;
    case LWS_CALLBACK_HTTP:
        if (!http_answer(&peer->exchange, connection, &listener->discovery, &listener->options))
            return HANG_UP;
        return CARRY_ON;
    case LWS_CALLBACK_HTTP_WRITEABLE:
        return exchange_send_more(&peer->exchange) ? CARRY_ON : HANG_UP;
    case LWS_CALLBACK_HTTP_DROP_PROTOCOL:
    case LWS_CALLBACK_CLOSED_HTTP:
        if (peer)
            exchange_end(&peer->exchange);
        return CARRY_ON;
    case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
        return confirm_upgrade(listener, connection, data);
    case LWS_CALLBACK_ESTABLISHED:
    case LWS_CALLBACK_RAW_ADOPT:
        connected(listener, client, connection, reason == LWS_CALLBACK_RAW_ADOPT);
        return CARRY_ON;
    case LWS_CALLBACK_RECEIVE:
        return receive(listener, client, data, size);
    case LWS_CALLBACK_RAW_RX:
        return receive_from_editor(listener, client, data, size);
    case LWS_CALLBACK_EVENT_WAIT_CANCELLED:
        clients_wake(&listener->clients);
        return CARRY_ON;
    case LWS_CALLBACK_SERVER_WRITEABLE:
    case LWS_CALLBACK_RAW_WRITEABLE:
        return clients_flush(&listener->clients, client) ? CARRY_ON : HANG_UP;
    case LWS_CALLBACK_CLOSED:
    case LWS_CALLBACK_RAW_CLOSE:
        disconnected(listener, client);
        return CARRY_ON;
    default:
        return CARRY_ON;
    }
}

static const struct lws_protocols protocols[] = {
    {.name = "debugger",
     .callback = on_event,
     .per_session_data_size = sizeof(struct peer),
     .rx_buffer_size = RECEIVE_SIZE,
     .tx_packet_size = SEND_SIZE},
    {0},
};

static bool create_network(struct listener *listener, struct error *error)
{
    // A debugger may sit idle for hours, and the default's pings crash `node inspect`.
    static const lws_retry_bo_t never_ping_or_drop = {0};
    const struct lws_context_creation_info settings = {
        .port = CONTEXT_PORT_NO_LISTEN_SERVER,
        .protocols = protocols,
        .options = LWS_SERVER_OPTION_EXPLICIT_VHOSTS | LWS_SERVER_OPTION_VALIDATE_UTF8 |
                   LWS_SERVER_OPTION_SKIP_SERVER_CANONICAL_NAME,
        .retry_and_idle_policy = &never_ping_or_drop,
        .fd_limit_per_thread = CONNECTION_LIMIT,
        .max_http_header_data = HEADERS_LIMIT,
        .pt_serv_buf_size = RECEIVE_SIZE,
        .uid = -1,
        .gid = -1,
        .user = listener,
    };
    lws_set_log_level(0, NULL);
    listener->network = lws_create_context(&settings);
    struct lws_vhost *vhost =
        listener->network ? lws_create_vhost(listener->network, &settings) : NULL;
    int editor = listener->options.editor;
    if (vhost && adopt(vhost, LWS_ADOPT_RAW_FILE_DESC, listener->socket.fd) &&
        adopt(vhost, LWS_ADOPT_RAW_FILE_DESC, listener->editor_socket.fd) &&
        (!editor || adopt(vhost, LWS_ADOPT_SOCKET, editor)))
        return true;
    return fail(error, "cannot start the web server; check the limit on open files (ulimit -n)");
}

static void *serve(void *argument)
{
    struct listener *listener = argument;
    while (!listener->closing && lws_service(listener->network, 0) >= 0)
        continue;
    inbox_shut_down(&listener->inbox);
    return NULL;
}

static bool start_network_thread(struct listener *listener, struct error *error)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int cause = pthread_create(&listener->thread, NULL, serve, listener);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return cause == 0 || fail(error, "cannot start the network thread: %s", strerror(cause));
}

static void destroy(struct listener *listener)
{
    if (listener->network)
        lws_context_destroy(listener->network);
    inbox_free(&listener->inbox);
    discovery_free(&listener->discovery);
    free(listener->address);
    free(listener);
}

struct listener *listener_open(const struct listener_options *options, struct error *error)
{
    struct listener *listener = allocate(sizeof *listener);
    listener->options = *options;
    pthread_mutex_init(&listener->clients.lock, NULL);
    inbox_init(&listener->inbox);

    if (!discovery_init(&listener->discovery, options, error) ||
        !socket_listen(&listener->socket, options->host, options->port, "--port", error) ||
        !socket_listen_as_usual(&listener->editor_socket, options->host, options->editor_port,
                                USUAL_EDITOR_PORT, "--dap-port", error))
        goto failed;
    listener->discovery.port = listener->socket.port;
    listener->address =
        format_text("%s/%s", listener->socket.address, listener->discovery.targets.items->id);
    if (create_network(listener, error) && start_network_thread(listener, error))
        return listener;
failed:
    destroy(listener);
    return NULL;
}

void listener_close(struct listener *listener)
{
    if (!listener)
        return;
    listener->closing = true;
    lws_cancel_service(listener->network);
    pthread_join(listener->thread, NULL);
    destroy(listener);
}

const char *listener_address(const struct listener *listener)
{
    return listener->address;
}

const char *listener_editor_address(const struct listener *listener)
{
    return listener->editor_socket.address;
}

bool listener_is_exposed(const struct listener *listener)
{
    return listener->socket.is_exposed;
}

struct arrival listener_take(struct listener *listener)
{
    return inbox_take(&listener->inbox);
}

bool listener_is_idle(struct listener *listener)
{
    return !listener->inbox.bytes;
}

void listener_wake(struct listener *listener, size_t target)
{
    inbox_put(&listener->inbox, (struct arrival){.type = ARRIVAL_WAKE, .target = target});
}

void listener_send(struct listener *listener, uint64_t client, const char *text, size_t size)
{
    if (clients_queue(&listener->clients, client, text, size))
        lws_cancel_service(listener->network);
}

void listener_hang_up(struct listener *listener, uint64_t client)
{
    listener_send(listener, client, "", 0);
}
