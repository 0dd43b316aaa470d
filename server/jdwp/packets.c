#include "server/jdwp/session.h"

#include "base/threads.h"
#include "recorder/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <search.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

enum { HEADER_SIZE = 11, IS_REPLY = 0x80, LONGEST_PACKET = 16 << 20, ANSWER_MS = 10000 };
enum { LOOKOUT_MS = 50 };
enum {
    DISPOSE = COMMAND(1, 6),
    SUSPEND = COMMAND(1, 8),
    RESUME,
    EXIT,
    INVOKE_STATIC = COMMAND(3, 3)
};
enum {
    SUSPEND_ONE = COMMAND(11, 2),
    RESUME_THREAD,
    SET_REQUEST = COMMAND(15, 1),
    CLEAR_REQUEST,
    CLEAR_BREAKPOINTS
};
enum { POP_FRAMES = COMMAND(16, 4), COMPOSITE_EVENT = COMMAND(64, 100) };

static const char handshake[] = "JDWP-Handshake";

void draft_open(struct draft *draft)
{
    if (!(draft->file = open_memstream(&draft->data, &draft->size)))
        abort();
}

void draft_close(struct draft *draft)
{
    fclose(draft->file);
    free(draft->data);
}

static void send_packet(const struct jdwp_session *session, int32_t id, int flags, int code,
                        struct draft *body)
{
    struct draft packet;
    draft_open(&packet);
    fflush(body->file);
    size_t size = flags && code ? 0 : body->size;
    put_int(packet.file, HEADER_SIZE + (int64_t)size);
    put_int(packet.file, id);
    fputc(flags, packet.file);
    put_number(packet.file, (uint64_t)code, 2);
    fwrite(body->data, 1, size, packet.file);
    fflush(packet.file);
    send_all(session->socket, packet.data, packet.size);
    draft_close(&packet);
}

void send_events(struct jdwp_session *session, int suspend, int count, struct draft *events)
{
    struct draft body;
    draft_open(&body);
    fflush(events->file);
    fputc(suspend, body.file);
    put_int(body.file, count);
    fwrite(events->data, 1, events->size, body.file);
    send_packet(session, ++session->last_packet, 0, COMPOSITE_EVENT, &body);
    draft_close(&body);
}

bool is_interrupted(const struct jdwp_session *session)
{
    return poll(&(struct pollfd){session->interrupt, POLLIN}, 1, 0) > 0;
}

void tell_of_trouble(const struct jdwp_session *session, const struct error *error)
{
    if (!is_interrupted(session))
        session->server->on_trouble(error->text);
}

bool go_to(struct jdwp_session *session, struct jvm_point point)
{
    struct error error;
    struct replica *viewer = history_visit(session->history, point, &error);
    if (!viewer) {
        tell_of_trouble(session, &error);
        return false;
    }
    replica_heed(viewer, -1);
    replica_free(session->viewer);
    session->viewer = viewer;
    session->present = point;
    session->present.event = replica_status(viewer).event;
    session->era++;
    return true;
}

struct answer {
    FILE *file;
    enum jdwp_error error;
};

static void hear_answer(void *context, struct message response, const void *data)
{
    struct answer *answer = context;
    if (response.type != JVM_RESPONSE_REPLY)
        return;
    answer->error = (uint16_t)response.error_code;
    fwrite(data, 1, response.size, answer->file);
}

// A method that the client calls may never end, and then takes the viewer with it.
enum jdwp_error ask_jvm(struct jdwp_session *session, struct message request, const void *data,
                        struct draft *draft)
{
    struct answer answer = {draft->file, JDWP_INTERNAL};
    request.inspect.generation = session->era;
    replica_limit_time(session->viewer, ANSWER_MS);
    if (!jvm_request(session->viewer, request, data, (struct observer){hear_answer, &answer},
                     &(struct error){0}))
        go_to(session, session->present);
    replica_limit_time(session->viewer, 0);
    fflush(draft->file);
    return answer.error;
}

static bool chooses_move(struct jdwp_session *session, struct wire in, FILE *out)
{
    static const char *const names[] = {TIME_METHODS};
    uint64_t class = wire_id(&in), thread = wire_id(&in), method = wire_id(&in);
    for (size_t i = 0; class == id_of_text(TIME_CLASS, 0) && i < COUNT_OF(names); i++) {
        if (method != id_of_method(names[i], "()Z"))
            continue;
        session->next_move = (enum backward_move)i;
        session->next_thread = thread;
        fputs("Z\1L", out); // true, and no exception
        put_id(out, 0);
        return true;
    }
    return false;
}

static enum jdwp_error answer(struct jdwp_session *session, int command, struct wire in,
                              struct draft *reply)
{
    int kind;
    switch (command) {
    case DISPOSE:
    case EXIT:
    case SUSPEND:
    case RESUME:
    case RESUME_THREAD:
        return JDWP_NONE;
    case SET_REQUEST:
        return add_request(session, &in, reply->file);
    case CLEAR_REQUEST:
        kind = (int)wire_number(&in, 1);
        drop_requests(session, kind ? kind : -1, wire_int(&in));
        return JDWP_NONE;
    case CLEAR_BREAKPOINTS:
        drop_requests(session, JDWP_BREAKPOINT, 0);
        return JDWP_NONE;
    case POP_FRAMES:
        return pop_frames(session, &in);
    default:
        if (command == INVOKE_STATIC && chooses_move(session, in, reply->file))
            return JDWP_NONE;
        return ask_jvm(session,
                       (struct message){.type = JVM_REQUEST_JDWP,
                                        .size = (uint32_t)(in.end - in.at),
                                        .inspect.command = (uint32_t)command},
                       in.at, reply);
    }
}

static bool receive(int socket, void *data, size_t size)
{
    return !size || TEMP_FAILURE_RETRY(recv(socket, data, size, MSG_WAITALL)) == (ssize_t)size;
}

struct lookout {
    const struct jdwp_session *session;
    int done; // an eventfd
};

// The packets stay where they are, for their turn.
static bool asks_to_stop(int socket)
{
    uint8_t waiting[1 << 16];
    ssize_t size = recv(socket, waiting, sizeof waiting, MSG_PEEK | MSG_DONTWAIT);
    struct wire in = {waiting, waiting + (size > 0 ? size : 0)};
    while (!in.failed) {
        size_t length = wire_number(&in, 4);
        wire_take(&in, 5);
        int command = (int)wire_number(&in, 2);
        if (command == SUSPEND || command == SUSPEND_ONE || command == DISPOSE || command == EXIT)
            return true;
        wire_take(&in, length - HEADER_SIZE);
    }
    return false;
}

static void *look_out(void *context)
{
    const struct lookout *lookout = context;
    int socket = lookout->session->socket;
    struct pollfd watched[] = {{lookout->done, POLLIN}, {socket, POLLRDHUP}};
    while (poll(watched, COUNT_OF(watched), LOOKOUT_MS) <= 0 && !asks_to_stop(socket))
        continue;
    eventfd_write(lookout->session->interrupt, 1);
    return NULL;
}

static void resume_until_asked(struct jdwp_session *session)
{
    struct lookout lookout = {session, eventfd(0, EFD_CLOEXEC)};
    if (lookout.done < 0) {
        resume(session);
        return;
    }
    pthread_t thread = start_thread(look_out, &lookout);
    resume(session);
    eventfd_write(lookout.done, 1);
    pthread_join(thread, NULL);
    close(lookout.done);
    eventfd_read(session->interrupt, &(eventfd_t){0});
}

// False if the client has gone, or makes no sense.
static bool take_packet(struct jdwp_session *session)
{
    uint8_t header[HEADER_SIZE];
    struct wire in = {header, header + sizeof header};
    if (!receive(session->socket, header, sizeof header))
        return false;
    size_t size = wire_number(&in, 4) - HEADER_SIZE;
    int32_t id = wire_int(&in);
    if (size > LONGEST_PACKET || wire_number(&in, 1))
        return false;
    int command = (int)wire_number(&in, 2);
    uint8_t *data = allocate(size);
    bool whole = receive(session->socket, data, size);
    if (whole) {
        struct draft reply;
        draft_open(&reply);
        int error = (int)answer(session, command, (struct wire){data, data + size}, &reply);
        send_packet(session, id, IS_REPLY, error, &reply);
        draft_close(&reply);
        if (command == RESUME || command == RESUME_THREAD)
            resume_until_asked(session);
    }
    free(data);
    return whole && command != DISPOSE && command != EXIT;
}

// A web page cannot begin with these words, and one that says nothing is not waited for long.
static bool shake_hands(int socket)
{
    char heard[sizeof handshake - 1];
    fcntl(socket, F_SETFL, 0);
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){5}, sizeof(struct timeval));
    bool fine = receive(socket, heard, sizeof heard) && !memcmp(heard, handshake, sizeof heard) &&
                send_all(socket, heard, sizeof heard);
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0}, sizeof(struct timeval));
    return fine;
}

static void leave_be(void *id)
{
    (void)id;
}

static bool greet(struct jdwp_session *session)
{
    struct footing footing = {0};
    struct jvm_point ignored;
    bool fine = shake_hands(session->socket) &&
                go_to(session, history_point(session->history, session->server->at)) &&
                find_footing(session->viewer, 0, 0, &footing, &(struct error){0});
    free(footing.keys.items);
    if (!fine)
        return false;
    struct draft start;
    draft_open(&start);
    fputc(JDWP_VM_START, start.file);
    put_int(start.file, 0);
    put_id(start.file, (uint64_t)footing.here.thread);
    send_events(session, SUSPEND_ALL, 1, &start);
    draft_close(&start);
    session->has_paused = !footing.here.depth;
    history_was_moved(session->history, &ignored);
    update_rosters(session, true);
    return true;
}

void serve_client(const struct jdwp_server *server, int socket)
{
    int interrupt = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    struct jdwp_session session = {server, history_share(server->history, interrupt), socket,
                                   interrupt, .next_move = FORWARDS};
    for (bool goes_on = greet(&session); goes_on;)
        goes_on = take_packet(&session);
    drop_requests(&session, 0, 0);
    free(session.requests.items);
    free(session.threads.items);
    tdestroy(session.announced, leave_be);
    replica_free(session.viewer);
    history_close(session.history);
    close(interrupt);
}
