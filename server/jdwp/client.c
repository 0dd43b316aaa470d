// Takes one client's packets in turn. A resume is a move of the client's debugger, and ends in one
// set of events. The target answers all commands that do not move.
#include "server/jdwp/client.h"

#include "base/threads.h"
#include "recorder/descriptors.h"
#include "replayer/target/jdwp_ops.h"
#include "server/debugger/cancel.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

enum { HEADER_SIZE = 11, IS_REPLY = 0x80, LONGEST_PACKET = 16 << 20 };
enum { HANDSHAKE_SECONDS = 5, PEEK_INTERVAL_MS = 50 };
enum {
    DISPOSE = COMMAND(1, 6),
    SUSPEND = COMMAND(1, 8),
    RESUME = COMMAND(1, 9),
    EXIT = COMMAND(1, 10),
    SUSPEND_THREAD = COMMAND(11, 2),
    RESUME_THREAD = COMMAND(11, 3),
    POP_FRAMES = COMMAND(16, 4),
    COMPOSITE_EVENT = COMMAND(64, 100),
};

struct client {
    const struct jdwp_client_options *options;
    int socket;
    struct debugger *debugger;
    struct target *target;
    const struct jdwp_ops *ops;
    bool awaits_opening; // it has opened in a frame, and has had no event there yet
    int32_t last_packet;
};

// `code` is an error in a reply, and a command otherwise.
static void send_packet(const struct client *client, int32_t id, int flags, int code,
                        struct wire data)
{
    struct wire_writer packet;
    wire_writer_open(&packet);
    put_int(packet.file, HEADER_SIZE + (int64_t)wire_left(data));
    put_int(packet.file, id);
    fputc(flags, packet.file);
    put_number(packet.file, (uint64_t)code, 2);
    put_wire(packet.file, data);
    struct wire bytes = wire_written(&packet);
    send_all(client->socket, bytes.at, wire_left(bytes));
    wire_writer_close(&packet);
}

static void send_events(void *context, enum jdwp_suspend suspend, int count, struct wire events)
{
    struct client *client = context;
    struct wire_writer data;
    wire_writer_open(&data);
    fputc(suspend, data.file);
    put_int(data.file, count);
    put_wire(data.file, events);
    send_packet(client, ++client->last_packet, 0, COMPOSITE_EVENT, wire_written(&data));
    wire_writer_close(&data);
}

// The packets stay in the socket, for their turn.
static bool asks_to_stop(int socket)
{
    uint8_t waiting[1 << 16];
    ssize_t size = recv(socket, waiting, sizeof waiting, MSG_PEEK | MSG_DONTWAIT);
    struct wire in = {.at = waiting, .end = waiting + (size > 0 ? size : 0)};
    while (!in.failed) {
        size_t length = wire_number(&in, 4);
        wire_take(&in, 5); // its id and its flags
        int command = (int)wire_number(&in, 2);
        if (command == SUSPEND || command == SUSPEND_THREAD || command == DISPOSE ||
            command == EXIT)
            return true;
        wire_take(&in, length - HEADER_SIZE);
    }
    return false;
}

// A thread that cancels a move when the client asks to stop, or leaves.
struct canceller {
    int socket;
    struct cancel *cancel;
    int is_over; // an eventfd
};

// It also cancels when the move is over, where that does no harm, so that there is always one
// request to take back.
static void *await_cancellation(void *context)
{
    const struct canceller *canceller = context;
    struct pollfd watched[] = {{.fd = canceller->is_over, .events = POLLIN},
                               {.fd = canceller->socket, .events = POLLRDHUP}};
    while (poll(watched, COUNT_OF(watched), PEEK_INTERVAL_MS) <= 0 &&
           !asks_to_stop(canceller->socket))
        continue;
    cancel_request_queued(canceller->cancel);
    return NULL;
}

static bool move_until_asked(struct client *client, const struct move *move, struct error *error)
{
    struct canceller canceller = {.socket = client->socket,
                                  .cancel = debugger_cancel(client->debugger),
                                  .is_over = eventfd(0, EFD_CLOEXEC)};
    if (canceller.is_over < 0)
        return debugger_move(client->debugger, move, error);
    pthread_t thread = start_thread(await_cancellation, &canceller);
    bool has_moved = debugger_move(client->debugger, move, error);
    eventfd_write(canceller.is_over, 1);
    pthread_join(thread, NULL);
    close(canceller.is_over);
    cancel_request_taken(canceller.cancel);
    return has_moved;
}

static void report_death(struct client *client)
{
    static const uint8_t event[] = {JDWP_VM_DEATH, 0, 0, 0, 0}; // of no request
    send_events(client, JDWP_SUSPEND_NONE, 1,
                (struct wire){.at = event, .end = event + sizeof event});
    shutdown(client->socket, SHUT_RDWR);
}

// A client cannot be moved while it is paused, so a plain resume is its chance to follow the
// others. Editors also resume as soon as they have attached, and should then see where they have
// opened.
static void resume(struct client *client)
{
    struct move move = client->ops->next_move(client->target);
    move.stays_if_interrupted = true;
    bool is_plain = move.kind == MOVE_CONTINUE && !move.backward;
    bool has_arrived =
        is_plain && (debugger_follow_others(client->debugger) || client->awaits_opening);
    client->awaits_opening = false;

    struct point origin = debugger_present(client->debugger)->point;
    struct error error;
    if (!has_arrived && !move_until_asked(client, &move, &error)) {
        if (error.code != ERROR_INTERRUPTED)
            client->options->on_error(error.text);
        else if (point_equals(origin, debugger_present(client->debugger)->point))
            return; // the client has suspended, and expects no event
    }
    if (!client->ops->report_stop(client->target))
        report_death(client);
}

// To pop a frame is to go back to the line that made it, with all as it was then.
static enum jdwp_error pop_frames(struct client *client, struct wire in)
{
    uint64_t thread = wire_id(&in), index = wire_id(&in) - 1;
    if (in.failed || index >= INT32_MAX)
        return JDWP_NO_MORE_FRAMES;
    struct move move = {.kind = MOVE_TO_CALLER,
                        .backward = true,
                        .frame = {.thread = (int)thread, .index = index},
                        .stays_if_interrupted = true};
    struct error error;
    if (debugger_move(client->debugger, &move, &error))
        return JDWP_NONE;
    if (error.code == ERROR_INVALID)
        return JDWP_NO_MORE_FRAMES;
    client->options->on_error(error.text);
    return JDWP_INTERNAL;
}

static enum jdwp_error answer(struct client *client, int command, struct wire in, FILE *out)
{
    switch (command) {
    case DISPOSE:
    case EXIT:
    case SUSPEND:
    case SUSPEND_THREAD:
    case RESUME:
    case RESUME_THREAD:
        return JDWP_NONE;
    case POP_FRAMES:
        return pop_frames(client, in);
    default:
        return client->ops->answer(client->target, command, in, out);
    }
}

static void take_command(struct client *client, int32_t id, int command, struct wire in)
{
    struct wire_writer reply;
    wire_writer_open(&reply);
    enum jdwp_error code = answer(client, command, in, reply.file);
    struct wire data = wire_written(&reply);
    if (code != JDWP_NONE)
        data.end = data.at;
    send_packet(client, id, IS_REPLY, code, data);
    wire_writer_close(&reply);
    if (command == RESUME || command == RESUME_THREAD)
        resume(client);
}

static bool receive(int socket, void *data, size_t size)
{
    return !size || TEMP_FAILURE_RETRY(recv(socket, data, size, MSG_WAITALL)) == (ssize_t)size;
}

// Gives false if the client has left, or has sent what is not a command.
static bool take_packet(struct client *client)
{
    uint8_t header[HEADER_SIZE];
    if (!receive(client->socket, header, sizeof header))
        return false;
    struct wire in = {.at = header, .end = header + sizeof header};
    size_t size = wire_number(&in, 4) - HEADER_SIZE;
    int32_t id = wire_int(&in);
    uint64_t flags = wire_number(&in, 1);
    int command = (int)wire_number(&in, 2);
    if (size > LONGEST_PACKET || flags)
        return false;
    uint8_t *data = allocate(size);
    bool is_whole = receive(client->socket, data, size);
    if (is_whole)
        take_command(client, id, command, (struct wire){.at = data, .end = data + size});
    free(data);
    return is_whole && command != DISPOSE && command != EXIT;
}

static void limit_reads(int socket, int seconds)
{
    struct timeval limit = {.tv_sec = seconds};
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
}

// A web page cannot begin a connection with these words, so it cannot reach the recording.
static bool shake_hands(int socket)
{
    static const char handshake[] = "JDWP-Handshake";
    char heard[sizeof handshake - 1];
    fcntl(socket, F_SETFL, 0);
    limit_reads(socket, HANDSHAKE_SECONDS);
    bool fine = receive(socket, heard, sizeof heard) && !memcmp(heard, handshake, sizeof heard) &&
                send_all(socket, heard, sizeof heard);
    limit_reads(socket, 0);
    return fine;
}

// Gives false if the session cannot begin, and then the user has been told why.
static bool begin(struct client *client)
{
    const struct jdwp_client_options *options = client->options;
    struct error error;
    client->debugger = debugger_new_beside(options->first, &error);
    if (!client->debugger || !debugger_start(client->debugger, NULL, &error)) {
        options->on_error(error.text);
        return false;
    }
    client->target = debugger_target(client->debugger);
    client->ops = client->target->ops->jdwp;
    client->ops->attach(client->target, (struct jdwp_peer){.failure = options->failure,
                                                           .send_events = send_events,
                                                           .context = client});
    struct move move = {.kind = options->opening.process ? MOVE_TO_POINT : MOVE_TO_START,
                        .point = options->opening};
    if (!debugger_move(client->debugger, &move, NULL))
        return false;
    if (client->ops->report_start(client->target, &client->awaits_opening, &error))
        return true;
    options->on_error(error.text);
    return false;
}

void jdwp_client_serve(const struct jdwp_client_options *options, int socket)
{
    struct client client = {.options = options, .socket = socket};
    if (shake_hands(socket) && begin(&client))
        while (take_packet(&client))
            continue;
    debugger_free(client.debugger);
}
