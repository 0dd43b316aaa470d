#include "replayer/network/connections.h"

#include "replayer/network/layers.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/un.h>

enum { MOST_OVERTAKEN = 1 << 20 }; // bytes of reports
enum { MOST_WAITING = 64 << 20, MOST_CONNECTIONS = 1 << 20, ZEROS = 1 << 20 };

// A waiting report is this head, its data, and its whole size, by which it can be found from
// behind.
struct waiting_head {
    struct network_report report;
    size_t size, keys; // the second counts those that had come before it
};

static char *format_address(const void *data, size_t size)
{
    union {
        struct sockaddr_storage any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
    } address = {0};
    char text[INET6_ADDRSTRLEN];
    memcpy(&address, data, MIN(size, sizeof address));
    const struct in6_addr *v6 = &address.v6.sin6_addr;
    const char *path = address.local.sun_path;
    int room = sizeof address.local.sun_path;
    switch (address.any.ss_family) {
    case AF_INET:
        return format_text("%s:%d", inet_ntop(AF_INET, &address.v4.sin_addr, text, sizeof text),
                           ntohs(address.v4.sin_port));
    case AF_INET6:
        if (IN6_IS_ADDR_V4MAPPED(v6))
            return format_text("%s:%d", inet_ntop(AF_INET, &v6->s6_addr32[3], text, sizeof text),
                               ntohs(address.v6.sin6_port));
        return format_text("[%s]:%d", inet_ntop(AF_INET6, v6, text, sizeof text),
                           ntohs(address.v6.sin6_port));
    case AF_UNIX:
        return *path ? format_text("%s%.*s", *path == '/' ? "" : "./", room, path)
                     : format_text("@%.*s", room - 1, path + 1);
    default:
        return NULL;
    }
}

struct draft *connection_add_draft(struct connection *connection, const struct passage *first,
                                   bool is_secure)
{
    struct draft *draft = draft_add(&connection->set->drafts, connection->set->budget);
    if (!draft)
        return NULL;
    bool reuses = connection->drafts.count;
    draft->socket = connection->socket;
    draft->is_secure = is_secure;
    draft->exchange = (struct http_exchange){
        .is_server = connection->is_server,
        .thread = first->thread,
        .connection = connection->number,
        .reuses_connection = reuses,
        .address = connection->address ? copy_text(connection->address) : NULL,
        .began.event = first->event,
        .request.began.event = first->event,
    };
    ARRAY_PUSH(&connection->drafts, draft);
    return draft;
}

// Endings

char *connection_error_text(int error)
{
    switch (error) {
    case ECONNREFUSED:
        return copy_text("the connection was refused");
    case ECONNRESET:
        return copy_text("the connection was reset");
    case ETIMEDOUT:
        return copy_text("the connection timed out");
    default:
        return format_text("the connection failed (%s)", strerrordesc_np(error) ?: "unknown error");
    }
}

static const char *what_never_came(const struct http_exchange *exchange)
{
    if (exchange->response.began.event)
        return "the response ended";
    if (exchange->request.ended.event)
        return "a response came";
    return exchange->request.began.event ? "the request ended" : "the request was sent";
}

// A client that has only stopped sending may still await its response. A server cannot tell that
// from one that has left.
static const char *who_closed(const struct connection *connection, const struct draft *draft)
{
    if (connection->ending.is_by_peer != connection->is_server)
        return "the server";
    if (!connection->ending.servers_event || !draft->exchange.response.began.event)
        return "the client";
    return connection->is_server ? "the client and then the server" : "the server";
}

void connection_fail_draft(const struct connection *connection, struct draft *draft)
{
    int error = connection->ending.error;
    const char *missed = what_never_came(&draft->exchange);
    char *how;
    if (!connection->ending.event)
        how =
            copy_text(connection->set->has_diverged ? "the replay diverged" : "the process ended");
    else if (error)
        how = connection_error_text(error);
    else
        how = format_text("%s closed the connection", who_closed(connection, draft));
    uint64_t cut = draft->exchange.response.began.event ? connection->ending.servers_event : 0;
    draft_fail(draft, cut ?: connection->ending.event,
               error && !connection->has_bytes ? copy_text(how)
                                               : format_text("%s before %s", how, missed),
               error ? strerrorname_np(error) : NULL);
    free(how);
}

static void note_ending(struct connection *connection, struct network_report report,
                        bool is_by_peer)
{
    if (connection->ending.event) {
        bool follows_client =
            !connection->ending.error && connection->ending.is_by_peer == connection->is_server;
        if (follows_client && is_by_peer != connection->is_server)
            connection->ending.servers_event = connection->ending.servers_event ?: report.event;
        return;
    }
    connection->ending.event = report.event;
    connection->ending.error = MAX(report.number, 0);
    connection->ending.is_by_peer = is_by_peer;
}

// A response that states no length ends where the server stops sending.
static void note_last_bytes(struct connection *connection, bool is_by_peer, uint64_t event)
{
    if (connection->is_server != is_by_peer && !connection->ending.error)
        layer_end_responses(connection->layer, event);
}

void connection_end_direction(struct connection *connection, enum direction direction,
                              uint64_t event)
{
    bool is_by_peer = (direction == TO_SERVER) == connection->is_server;
    note_ending(connection, (struct network_report){.event = event}, is_by_peer);
    note_last_bytes(connection, is_by_peer, event);
}

static void close_connection(struct connection *connection)
{
    layer_free(connection->layer);
    connection->layer = NULL;
    ARRAY_EACH (draft, &connection->drafts)
        if (!(*draft)->exchange.ended.event)
            connection_fail_draft(connection, *draft);
}

// Reports

static void open_connection(struct connection_set *set, const struct waiting_head *head,
                            const void *address)
{
    struct network_report report = head->report;
    if (report.connection != set->connections.count + 1 || report.connection > MOST_CONNECTIONS) {
        set->budget->lacks_drafts = true;
        return;
    }
    struct connection *connection = allocate(sizeof *connection);
    *connection = (struct connection){.set = set,
                                      .number = (int)report.connection,
                                      .is_server = report.kind == NETWORK_ACCEPTED,
                                      .address = format_address(address, head->size),
                                      .socket = report.socket,
                                      .opened = report.event,
                                      .first_key = head->keys};
    connection->layer = layer_open(connection);
    if (report.number)
        note_ending(connection, report, true);
    ARRAY_PUSH(&set->connections, connection);
}

static void take_file(struct connection *connection, struct passage passage, int32_t size)
{
    uint8_t *zeros = allocate(ZEROS);
    passage.data = zeros;
    passage.is_unseen = true;
    for (; size > 0; size -= ZEROS) {
        passage.size = (size_t)MIN(size, ZEROS);
        layer_take(connection->layer, passage);
    }
    free(zeros);
}

static void take_report(struct connection_set *set, const struct waiting_head *head,
                        const uint8_t *data)
{
    struct network_report report = head->report;
    if (report.kind == NETWORK_CONNECTING || report.kind == NETWORK_ACCEPTED) {
        open_connection(set, head, data);
        return;
    }
    if (!report.connection || report.connection > set->connections.count)
        return;
    struct connection *connection = set->connections.items[report.connection - 1];
    if (!connection->layer)
        return;
    bool is_by_peer = report.kind == NETWORK_RECEIVED || report.kind == NETWORK_FAILED;
    struct passage passage = {.direction =
                                  is_by_peer == connection->is_server ? TO_SERVER : TO_CLIENT,
                              .event = report.event,
                              .thread = report.thread,
                              .data = data,
                              .size = head->size};
    if (head->size) {
        connection->has_bytes = true;
        layer_take(connection->layer, passage);
    } else if (report.kind == NETWORK_SENT_FILE) {
        take_file(connection, passage, report.number);
    } else {
        note_ending(connection, report, is_by_peer);
        note_last_bytes(connection, is_by_peer, report.event);
    }
    if (report.kind == NETWORK_CLOSED)
        close_connection(connection);
}

// Takes the oldest reports, until at most `left` bytes of them wait.
static void take_waiting(struct connection_set *set, size_t left)
{
    struct buffer *waiting = &set->waiting;
    size_t at = 0;
    while (waiting->size - at > left) {
        struct waiting_head head;
        memcpy(&head, waiting->data + at, sizeof head);
        take_report(set, &head, waiting->data + at + sizeof head);
        at += sizeof head + head.size + sizeof(size_t);
    }
    waiting->size -= at;
    if (at)
        memmove(waiting->data, waiting->data + at, waiting->size);
}

// A write's event comes when its call has returned, and another thread may read the answer or
// close the socket before that. So this gives a write a place before what came while it was under
// way.
static size_t place_of_write(const struct buffer *waiting, struct network_report *write)
{
    uint64_t began = write->event - (uint64_t)write->number;
    size_t place = waiting->size;
    for (size_t at = place, size; at && waiting->size - at < MOST_OVERTAKEN;) {
        struct network_report earlier;
        memcpy(&size, waiting->data + at - sizeof size, sizeof size);
        at -= size;
        memcpy(&earlier, waiting->data + at, sizeof earlier);
        bool is_same = earlier.connection == write->connection;
        bool may_overtake = earlier.kind == NETWORK_RECEIVED || earlier.kind == NETWORK_SHUT_DOWN ||
                            earlier.kind == NETWORK_CLOSED;
        if (earlier.event <= began || (is_same && !may_overtake))
            break;
        if (is_same) {
            place = at;
            write->event = earlier.event;
        }
    }
    return place;
}

void connections_take(struct connection_set *set, struct network_report report, const void *data,
                      size_t size)
{
    struct buffer *waiting = &set->waiting;
    struct waiting_head head = {.report = report, .size = size, .keys = set->keys.count};
    size_t end = waiting->size, whole = sizeof head + size + sizeof whole;
    size_t place = report.kind == NETWORK_SENT ? place_of_write(waiting, &head.report) : end;
    buffer_extend(waiting, whole);
    uint8_t *at = waiting->data + place;
    memmove(at + whole, at, end - place);
    memcpy(mempcpy(mempcpy(at, &head, sizeof head), data, size), &whole, sizeof whole);
    if (set->waiting.size > MOST_WAITING)
        take_waiting(set, MOST_WAITING / 2);
}

void connections_finish(struct connection_set *set)
{
    take_waiting(set, 0);
    ARRAY_EACH (connection, &set->connections)
        if ((*connection)->layer)
            close_connection(*connection);
}

void connections_free(struct connection_set *set)
{
    ARRAY_EACH (connection, &set->connections) {
        layer_free((*connection)->layer);
        free((*connection)->drafts.items);
        free((*connection)->address);
        free(*connection);
    }
    ARRAY_EACH (draft, &set->drafts) {
        free((*draft)->target);
        free(*draft);
    }
    free(set->connections.items);
    free(set->drafts.items);
    free(set->keys.items);
    free(set->waiting.data);
}
