// Starts the server, and hands each event of libwebsockets to the part that it concerns.
#include "server/http/quotas.h"
#include "server/http/socket.h"
#include "server/library/children.h"
#include "server/library/quotas.h"
#include "server/library/routes.h"
#include "server/library/searches.h"
#include "server/library/tunnel.h"
#include "server/library/uploads.h"

#include <signal.h>
#include <sys/stat.h>

enum {
    RECEIVE_SIZE = 64 << 10,
    SEND_SIZE = 4 << 20,
    KEEP_ALIVE_SECONDS = 20,
    TICK_MS = 250,
    EXPIRIES_PER_TICK = 8, // Each deletion waits for the disk.
    PING_SECONDS = 30,     // Proxies drop a WebSocket that is silent for a minute.
};

#define PORT_PROTOCOL "port"

struct server {
    struct library library; // It must come first, since library_of() casts the context's pointer.
    struct server_socket socket;
    struct lws_context *network;
    lws_sorted_usec_list_t timer;
};

static volatile sig_atomic_t stopping;

bool library_respond_internal_error(struct exchange *exchange, const struct error *error)
{
    library_of(exchange->connection)->options->say("%s", error->text);
    return exchange_refuse(exchange, HTTP_STATUS_INTERNAL_SERVER_ERROR, "%s", error->text);
}

// If the client sent more than it announced, libwebsockets calls this without end.
static int on_end_of_body(struct exchange *exchange)
{
    if (exchange->had_body)
        return HANG_UP;
    exchange->had_body = true;
    exchange->awaits_body = false;
    if (exchange->upload)
        upload_finish(exchange);
    else
        lws_callback_on_writable(exchange->connection);
    return CARRY_ON;
}

static int on_browser_event(struct lws *connection, enum lws_callback_reasons reason, void *user,
                            void *data, size_t size)
{
    struct exchange *exchange = user;
    struct replay *replay;
    switch (reason) {
    case LWS_CALLBACK_HTTP:
        exchange_begin(exchange, connection);
        route_request(exchange, data);
        return CARRY_ON;
    case LWS_CALLBACK_HTTP_BODY:
        if (exchange->upload)
            upload_take(exchange, data, size);
        return exchange->upload || exchange_lingers(exchange) ? CARRY_ON : HANG_UP;
    case LWS_CALLBACK_HTTP_BODY_COMPLETION:
        return on_end_of_body(exchange);
    case LWS_CALLBACK_HTTP_WRITEABLE:
        if (tunnel_has_connection(connection))
            break;
        return !exchange || exchange_send_more(exchange) ? CARRY_ON : HANG_UP;
    case LWS_CALLBACK_HTTP_DROP_PROTOCOL:
    case LWS_CALLBACK_CLOSED_HTTP:
        if (exchange) {
            upload_drop(exchange);
            exchange_end(exchange);
        }
        break;
    case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
        return strcasecmp(data, "websocket") == 0 && route_websocket(connection) ? CARRY_ON
                                                                                 : HANG_UP;
    case LWS_CALLBACK_ESTABLISHED:
        replay = route_websocket(connection);
        return replay && tunnel_websocket(connection, replay) ? CARRY_ON : HANG_UP;
    case LWS_CALLBACK_RECEIVE:
    case LWS_CALLBACK_SERVER_WRITEABLE:
    case LWS_CALLBACK_CLOSED:
    case LWS_CALLBACK_WSI_DESTROY:
        break;
    default:
        return CARRY_ON;
    }
    return tunnel_on_event(connection, reason, user, data, size);
}

static int on_port_event(struct lws *port, enum lws_callback_reasons reason, void *user, void *data,
                         size_t size)
{
    (void)user, (void)data, (void)size;
    if (reason != LWS_CALLBACK_RAW_RX_FILE)
        return CARRY_ON;
    const struct server *server = lws_context_user(lws_get_context(port));
    int fd = socket_accept(&server->socket);
    if (fd >= 0)
        lws_adopt_socket_vhost(server->library.vhost, fd);
    return CARRY_ON;
}

static const struct lws_protocols protocols[] = {
    {"library", on_browser_event, sizeof(struct exchange), RECEIVE_SIZE,
     .tx_packet_size = SEND_SIZE},
    {TUNNEL_PROTOCOL, tunnel_on_event, 0, RECEIVE_SIZE, .tx_packet_size = SEND_SIZE},
    {CHILD_PROTOCOL, child_on_event},
    {PORT_PROTOCOL, on_port_event},
    {0},
};

static void expire(struct library *library)
{
    struct error error;
    json_t *rows =
        index_pushed_before(library->storage.index, wall_ms() - library->options->retention_ms,
                            EXPIRIES_PER_TICK, &error);
    bool fine = rows != NULL;
    for (size_t i = 0; fine && i < json_array_size(rows); i++) {
        replay_stop(library, text_at(json_array_get(rows, i), "id"));
        fine = storage_remove(&library->storage, json_array_get(rows, i), &error);
    }
    if (!fine) {
        library->options->say("%s", error.text);
        library->expires_from_ms = steady_ms() + SILENCE_SECONDS * 1000;
    }
    json_decref(rows);
}

static void tick(lws_sorted_usec_list_t *timer)
{
    struct server *server = lws_container_of(timer, struct server, timer);
    struct library *library = &server->library;
    if (library->options->retention_ms && steady_ms() >= library->expires_from_ms)
        expire(library);
    replays_stop_idle(library);
    lws_sul_schedule(server->network, 0, timer, tick, TICK_MS * LWS_US_PER_MS);
}

static bool load_certificate(SSL_CTX *tls, const struct library_options *options,
                             struct error *error)
{
    if (SSL_CTX_use_certificate_chain_file(tls, options->certificate) != 1)
        return fail(error, "%s is not a certificate in PEM format", options->certificate);
    if (SSL_CTX_use_PrivateKey_file(tls, options->key, SSL_FILETYPE_PEM) != 1 ||
        SSL_CTX_check_private_key(tls) != 1)
        return fail(error, "%s is not the key of %s, in PEM format and without a passphrase",
                    options->key, options->certificate);
    return true;
}

// libwebsockets would go on without a certificate that it cannot load, and fail each handshake.
static bool check_certificate(const struct library_options *options, struct error *error)
{
    const char *files[] = {options->certificate, options->key};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (access(files[i], R_OK) != 0)
            return fail_errno(error, "%s cannot be read", files[i]);
    SSL_CTX *tls = SSL_CTX_new(TLS_server_method());
    SSL_CTX_set_default_passwd_cb_userdata(tls, ""); // An empty passphrase avoids a prompt.
    bool fine = load_certificate(tls, options, error);
    SSL_CTX_free(tls);
    return fine;
}

static bool create_network(struct server *server, struct error *error)
{
    static const lws_retry_bo_t pings = {.secs_since_valid_ping = PING_SECONDS,
                                         .secs_since_valid_hangup = 10 * PING_SECONDS};
    const struct library_options *options = server->library.options;
    const struct lws_context_creation_info settings = {
        .port = CONTEXT_PORT_NO_LISTEN_SERVER,
        .protocols = protocols,
        .options = LWS_SERVER_OPTION_EXPLICIT_VHOSTS |
                   LWS_SERVER_OPTION_SKIP_SERVER_CANONICAL_NAME |
                   (options->certificate ? LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT : 0),
        .ssl_cert_filepath = options->certificate,
        .ssl_private_key_filepath = options->key,
        .ssl_options_set = SSL_OP_NO_TLSv1 | SSL_OP_NO_TLSv1_1,
        .alpn = "http/1.1",
        // Otherwise libwebsockets would look for the replays behind $http_proxy.
        .http_proxy_address = "",
        .retry_and_idle_policy = &pings,
        .timeout_secs = SILENCE_SECONDS,
        .keepalive_timeout = KEEP_ALIVE_SECONDS,
        .fd_limit_per_thread = MOST_CONNECTIONS,
        .max_http_header_data = HEADERS_LIMIT,
        .pt_serv_buf_size = RECEIVE_SIZE,
        .uid = -1,
        .gid = -1,
        .user = server,
    };
    lws_set_log_level(0, NULL);
    server->network = lws_create_context(&settings);
    struct lws_vhost *vhost = server->network ? lws_create_vhost(server->network, &settings) : NULL;
    server->library.vhost = vhost;
    return (vhost &&
            lws_adopt_descriptor_vhost(vhost, LWS_ADOPT_RAW_FILE_DESC,
                                       (lws_sock_file_fd_type){.sockfd = server->socket.fd},
                                       PORT_PROTOCOL, NULL)) ||
           fail(error, "cannot start the web server; check the limit on open files (ulimit -n)");
}

static void stop(int signal)
{
    (void)signal;
    stopping = true;
}

static bool start(struct server *server, struct error *error)
{
    struct library *library = &server->library;
    const struct library_options *options = library->options;
    if (strlen(options->token) < SHORTEST_TOKEN)
        return fail(
            error,
            "REPRISE_TOKEN must have at least %d characters; `openssl rand -hex 20` makes a "
            "good one",
            SHORTEST_TOKEN);
    umask(S_IRWXG | S_IRWXO);
    signal(SIGXFSZ, SIG_IGN); // A write that is too large then fails, and does not end the server.
    if ((options->certificate && !check_certificate(options, error)) ||
        !storage_open(&library->storage, options->directory, error) ||
        !socket_listen(&server->socket, options->host, options->port, "--port", error) ||
        !create_network(server, error))
        return false;
    library->port = server->socket.port;
    signal(SIGINT, stop);
    signal(SIGTERM, stop);
    tick(&server->timer);
    searches_start_next(library);
    char *url =
        format_text("http%s://%s/", options->certificate ? "s" : "", server->socket.address);
    options->on_listening(url);
    free(url);
    return true;
}

bool library_serve(const struct library_options *options, struct error *error)
{
    // It is static because children and connections still point to it when this returns.
    static struct server server;
    server.library.options = options;
    TAILQ_INIT(&server.library.unchecked);
    bool fine = start(&server, error);
    while (fine && !stopping)
        fine = lws_service(server.network, 0) >= 0 ||
               fail(error, "the web server has stopped working");
    index_close(server.library.storage.index);
    return fine;
}
