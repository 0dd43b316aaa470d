#include "server/library/tunnel.h"

#include "base/memory.h"
#include "server/http/socket.h"
#include "server/library/quotas.h"

enum { MOST_QUEUED = 1 << 20, PIECES_PER_BURST = 64 };

struct piece {
    STAILQ_ENTRY(piece) link;
    size_t size;
    enum lws_write_protocol kind;
    uint8_t frame[]; // LWS_PRE bytes for the frame's header, then the data
};

struct end {
    struct tunnel *tunnel;
    struct end *other;
    struct lws *connection; // or NULL
    bool is_open;           // it has finished connecting
    bool is_mid_message;    // it has sent us only part of a message
    STAILQ_HEAD(, piece) outbox;
    size_t queued;
};

struct tunnel {
    struct end browser, debugger;
    struct replay *replay;
    bool is_websocket;
};

static void attach(struct end *end, struct lws *connection)
{
    end->connection = connection;
    end->is_open = true;
    lws_set_opaque_user_data(connection, end);
}

static struct tunnel *tunnel_open(struct lws *browser, struct replay *replay, bool is_websocket)
{
    struct tunnel *tunnel = allocate(sizeof *tunnel);
    *tunnel = (struct tunnel){.browser = {.tunnel = tunnel, .other = &tunnel->debugger},
                              .debugger = {.tunnel = tunnel, .other = &tunnel->browser},
                              .replay = replay,
                              .is_websocket = is_websocket};
    STAILQ_INIT(&tunnel->browser.outbox);
    STAILQ_INIT(&tunnel->debugger.outbox);
    attach(&tunnel->browser, browser);
    replay->tunnels++;
    replay->used_ms = steady_ms();
    return tunnel;
}

static struct piece *next_piece(struct end *end)
{
    struct piece *piece = STAILQ_FIRST(&end->outbox);
    if (piece) {
        STAILQ_REMOVE_HEAD(&end->outbox, link);
        end->queued -= sizeof *piece + piece->size;
    }
    return piece;
}

static void close_end(struct end *end, struct lws *connection)
{
    struct end *other = end->other;
    lws_set_opaque_user_data(connection, NULL);
    end->connection = NULL;
    end->is_open = false;
    if (other->connection) {
        lws_set_timeout(other->connection, PENDING_TIMEOUT_CLOSE_SEND, SILENCE_SECONDS);
        if (other->is_open)
            lws_callback_on_writable(other->connection);
        return;
    }
    while (!STAILQ_EMPTY(&end->outbox))
        free(next_piece(end));
    while (!STAILQ_EMPTY(&other->outbox))
        free(next_piece(other));
    end->tunnel->replay->tunnels--;
    free(end->tunnel);
}

static int receive(struct end *from, const void *data, size_t size)
{
    struct end *to = from->other;
    struct tunnel *tunnel = from->tunnel;
    if (!to->connection)
        return CARRY_ON;
    struct piece *piece = allocate(sizeof *piece + LWS_PRE + size);
    *piece = (struct piece){.size = size, .kind = LWS_WRITE_HTTP};
    if (size)
        memcpy(piece->frame + LWS_PRE, data, size);
    if (tunnel->is_websocket) {
        bool is_final = lws_is_final_fragment(from->connection);
        piece->kind = lws_write_ws_flags(LWS_WRITE_TEXT, !from->is_mid_message, is_final);
        from->is_mid_message = !is_final;
    }
    STAILQ_INSERT_TAIL(&to->outbox, piece, link);
    to->queued += sizeof *piece + size;
    if (to->queued > MOST_QUEUED)
        lws_rx_flow_control(from->connection, false);
    if (to->is_open)
        lws_callback_on_writable(to->connection);
    tunnel->replay->used_ms = steady_ms();
    return CARRY_ON;
}

static int flush(struct end *end)
{
    struct lws *connection = end->connection;
    if (STAILQ_EMPTY(&end->outbox))
        return end->other->connection ? CARRY_ON : HANG_UP;
    bool was_full = end->queued > MOST_QUEUED;
    int sent = 0;
    do {
        struct piece *piece = next_piece(end);
        int written = lws_write(connection, piece->frame + LWS_PRE, piece->size, piece->kind);
        free(piece);
        if (written < 0)
            return HANG_UP;
    } while (++sent < PIECES_PER_BURST && end->queued && !lws_send_pipe_choked(connection));
    if (was_full && end->queued <= MOST_QUEUED && end->other->connection)
        lws_rx_flow_control(end->other->connection, true);
    if (!end->tunnel->is_websocket)
        lws_set_timeout(connection, PENDING_TIMEOUT_HTTP_CONTENT, SILENCE_SECONDS);
    lws_callback_on_writable(connection);
    return CARRY_ON;
}

bool tunnel_document(struct lws *browser, struct replay *replay, const char *name)
{
    int fd = socket_connect_private(replay->host, REPLAY_PORT);
    if (fd < 0)
        return false;
    if (dprintf(fd, "GET /%s/%s HTTP/1.1\r\nHost: localhost\r\n\r\n", replay->target, name) < 0) {
        close(fd);
        return false;
    }
    struct lws *connection =
        lws_adopt_descriptor_vhost(lws_get_vhost(browser), LWS_ADOPT_SOCKET,
                                   (lws_sock_file_fd_type){.sockfd = fd}, TUNNEL_PROTOCOL, NULL);
    if (connection)
        attach(&tunnel_open(browser, replay, false)->debugger, connection);
    return connection != NULL;
}

bool tunnel_websocket(struct lws *browser, struct replay *replay)
{
    struct end *end = &tunnel_open(browser, replay, true)->debugger;
    char *address = format_text("+%s:%d", replay->host, REPLAY_PORT); // '+' is for a Unix socket
    char *path = format_text("/%s", replay->target);
    end->connection = lws_client_connect_via_info(&(struct lws_client_connect_info){
        .context = lws_get_context(browser),
        .vhost = lws_get_vhost(browser),
        .address = address,
        .path = path,
        .host = "localhost",
        .local_protocol_name = TUNNEL_PROTOCOL,
        .opaque_user_data = end,
    });
    free(address);
    free(path);
    replay->held_until_ms = 0;
    return end->connection != NULL;
}

bool tunnel_has_connection(struct lws *connection)
{
    return lws_get_opaque_user_data(connection) != NULL;
}

int tunnel_on_event(struct lws *connection, enum lws_callback_reasons reason, void *user,
                    void *data, size_t size)
{
    (void)user;
    struct end *end = lws_get_opaque_user_data(connection);
    if (!end)
        return CARRY_ON;
    switch (reason) {
    case LWS_CALLBACK_CLIENT_ESTABLISHED:
        attach(end, connection);
        lws_callback_on_writable(connection);
        return CARRY_ON;
    case LWS_CALLBACK_RECEIVE:
    case LWS_CALLBACK_CLIENT_RECEIVE:
    case LWS_CALLBACK_RAW_RX:
        return receive(end, data, size);
    case LWS_CALLBACK_SERVER_WRITEABLE:
    case LWS_CALLBACK_CLIENT_WRITEABLE:
    case LWS_CALLBACK_HTTP_WRITEABLE:
    case LWS_CALLBACK_RAW_WRITEABLE:
        return flush(end);
    case LWS_CALLBACK_CLIENT_CONNECTION_ERROR:
    case LWS_CALLBACK_CLIENT_CLOSED:
    case LWS_CALLBACK_CLOSED:
    case LWS_CALLBACK_CLOSED_HTTP:
    case LWS_CALLBACK_RAW_CLOSE:
    case LWS_CALLBACK_WSI_DESTROY:
        close_end(end, connection);
        return CARRY_ON;
    default:
        return CARRY_ON;
    }
}
