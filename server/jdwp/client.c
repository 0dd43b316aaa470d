// Takes one client's packets in turn. While the program runs, the client's debugger makes moves,
// each of which ends in a set of events. The target answers all commands that do not move.
#include "server/jdwp/client.h"

#include "base/threads.h"
#include "recorder/descriptors.h"
#include "replayer/target/jdwp_ops.h"
#include "server/debugger/cancel.h"
#include "server/jdwp/suspensions.h"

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
    SUSPEND_COUNT = COMMAND(11, 12),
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
    enum jdwp_state state;
    bool has_just_resumed;
    struct suspensions suspensions;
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

static void send_events(void *context, struct jdwp_events events)
{
    struct client *client = context;
    struct wire_writer data;
    wire_writer_open(&data);
    fputc(events.suspend, data.file);
    put_int(data.file, events.count);
    put_wire(data.file, events.data);
    suspensions_note_event(&client->suspensions, events.suspend, events.thread);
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

// A client cannot be moved while it is paused, so a plain resume is its chance to follow the
// others. Editors also resume as soon as they have attached, and should then see where they have
// opened.
static enum jdwp_state run(struct client *client)
{
    enum jdwp_state state = client->ops->report_due(client->target);
    if (state != JDWP_IS_RUNNING)
        return state;
    struct move move = client->ops->next_move(client->target);
    move.stays_if_interrupted = true;
    bool is_plain = client->has_just_resumed && move.kind == MOVE_CONTINUE && !move.backward;
    bool has_arrived =
        is_plain && (debugger_follow_others(client->debugger) || client->awaits_opening);
    client->awaits_opening = client->has_just_resumed = false;

    struct point origin = debugger_present(client->debugger)->point;
    struct error error;
    if (!has_arrived && !move_until_asked(client, &move, &error)) {
        if (error.code != ERROR_INTERRUPTED)
            client->options->on_error(error.text);
        else if (point_equals(origin, debugger_present(client->debugger)->point))
            return JDWP_IS_PAUSED; // the client has suspended, and expects no event
    }
    return client->ops->report_stop(client->target);
}

static enum jdwp_error pop_frames(struct client *client, struct wire in)
{
    struct move move;
    enum jdwp_error code = client->ops->pop_move(client->target, in, &move);
    if (code)
        return code;
    move.stays_if_interrupted = true;
    client->awaits_opening = false;
    struct error error;
    if (debugger_move(client->debugger, &move, &error))
        return JDWP_NONE;
    if (error.code == ERROR_INVALID)
        return JDWP_NO_MORE_FRAMES;
    client->options->on_error(error.text);
    return JDWP_INTERNAL;
}

// A client may also step a thread other than that of the last event.
static void resume(struct client *client, uint64_t thread)
{
    struct suspensions *counts = &client->suspensions;
    suspensions_add(counts, thread, -1);
    bool steps =
        client->ops->is_stepping(client->target, thread) && !suspensions_of(counts, thread);
    if (client->state == JDWP_IS_PAUSED &&
        (steps || !suspensions_of(counts, counts->event_thread))) {
        client->state = JDWP_IS_RUNNING;
        client->has_just_resumed = true;
    }
}

static enum jdwp_error answer(struct client *client, int command, struct wire in, FILE *out)
{
    switch (command) {
    case DISPOSE:
    case EXIT:
        return JDWP_NONE;
    case SUSPEND:
    case SUSPEND_THREAD:
        suspensions_add(&client->suspensions, command == SUSPEND ? ALL_THREADS : wire_id(&in), 1);
        client->state = JDWP_IS_PAUSED;
        return JDWP_NONE;
    case RESUME:
    case RESUME_THREAD:
        resume(client, command == RESUME ? ALL_THREADS : wire_id(&in));
        return JDWP_NONE;
    case SUSPEND_COUNT: // in a pause, a client may look at any thread
        put_int(out, suspensions_of(&client->suspensions, wire_id(&in))
                         ?: client->state == JDWP_IS_PAUSED);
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

static bool has_packet(int socket)
{
    return poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, 0) > 0;
}

// Between two moves, the commands that have come meanwhile go first.
static void serve(struct client *client)
{
    while (client->state != JDWP_HAS_ENDED) {
        if (client->state == JDWP_IS_RUNNING && !has_packet(client->socket))
            client->state = run(client);
        else if (!take_packet(client))
            return;
    }
}

void jdwp_client_serve(const struct jdwp_client_options *options, int socket)
{
    struct client client = {.options = options, .socket = socket, .state = JDWP_IS_PAUSED};
    if (shake_hands(socket) && begin(&client))
        serve(&client);
    free(client.suspensions.own.items);
    debugger_free(client.debugger);
}
