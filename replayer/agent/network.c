#include "replayer/agent/network.h"

#include "recorder/syscalls/map.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/socket.h>

enum { LARGEST_PIECE = 1 << 20 };

struct stream_socket {
    uint32_t connection; // or 0 if it has none yet, or is a listener
    socklen_t address_size;
    struct sockaddr_storage address; // its own
    bool has_hung_up;                // epoll has said that both directions are shut down
    uint64_t replaced;               // the event in which another file took its descriptor, or 0
    int replacer;                    // that event's thread
};

static struct map sockets; // by the descriptor plus 1
static uint32_t connections, calls;
static THREAD_LOCAL uint32_t expected_socket, last_read;
static THREAD_LOCAL uint64_t last_ended_event;

void network_note_event(uint64_t sequence)
{
    last_ended_event = sequence;
}

void network_expect_socket(uint32_t socket)
{
    expected_socket = socket;
}

uint32_t network_last_read(void)
{
    return last_read;
}

uint32_t network_new_call(void)
{
    return ++calls;
}

static void send_report(struct network_report report, const void *data, size_t size)
{
    report.event = tape_last_event();
    report.thread = self.id;
    respond_in_two(RESPONSE_NETWORK, &report, sizeof report, data, size);
}

static void send_texts(struct network_report report, const void *head, size_t head_size,
                       const char *const texts[NETWORK_CALL_TEXTS])
{
    size_t size = head_size;
    for (int i = 0; i < NETWORK_CALL_TEXTS; i++)
        size += strlen(texts[i] ?: "") + 1;
    char *data = malloc(size);
    if (!data)
        abort();
    char *end = mempcpy(data, head, head_size);
    for (int i = 0; i < NETWORK_CALL_TEXTS; i++)
        end = stpcpy(end, texts[i] ?: "") + 1;
    send_report(report, data, size);
    free(data);
}

void network_report_call(struct network_report report, const char *const texts[NETWORK_CALL_TEXTS])
{
    send_texts(report, "", 0, texts);
}

void network_report_caller(uint32_t call, struct network_caller caller,
                           const char *const texts[NETWORK_CALL_TEXTS])
{
    send_texts((struct network_report){.kind = NETWORK_CALLER, .call = call}, &caller,
               sizeof caller, texts);
}

// Descriptors

static uintptr_t key_of(long descriptor)
{
    return (uintptr_t)(unsigned)descriptor + 1;
}

static void report_plainly(const struct stream_socket *socket, uint32_t kind, long number)
{
    send_report((struct network_report){.kind = kind,
                                        .connection = socket->connection,
                                        .number = (int32_t)number},
                NULL, 0);
}

static void forget(long descriptor)
{
    struct stream_socket *socket = map_take(&sockets, key_of(descriptor));
    if (socket && socket->connection && !socket->replaced)
        report_plainly(socket, NETWORK_CLOSED, 0);
    free(socket);
}

// The JDK closes a socket that is in use by putting another in its place. A write that was under
// way may still have succeeded.
static void note_replaced(long descriptor)
{
    struct stream_socket *socket = map_get(&sockets, key_of(descriptor));
    if (!socket || !socket->connection || socket->replaced) {
        forget(descriptor);
        return;
    }
    report_plainly(socket, NETWORK_CLOSED, 0);
    socket->replaced = tape_last_event();
    socket->replacer = self.id;
}

static bool is_for_replacement(const struct stream_socket *socket)
{
    return socket->replaced && (self.id == socket->replacer || last_ended_event > socket->replaced);
}

static struct stream_socket *add(long descriptor)
{
    forget(descriptor);
    struct stream_socket *socket = calloc(1, sizeof *socket);
    if (!socket)
        abort();
    map_put(&sockets, key_of(descriptor), socket);
    return socket;
}

// `listener` is NULL if another process opened it.
static void note_accepted(long descriptor, const struct stream_socket *listener)
{
    struct stream_socket *socket = add(descriptor);
    socket->connection = ++connections;
    send_report((struct network_report){.kind = NETWORK_ACCEPTED, .connection = socket->connection},
                listener ? &listener->address : NULL, listener ? listener->address_size : 0);
}

// The primary of a cluster accepts connections, and passes them on to its workers.
static void note_passed_descriptors(struct msghdr *message)
{
    struct cmsghdr *control = CMSG_FIRSTHDR(message);
    if (!control || control->cmsg_level != SOL_SOCKET || control->cmsg_type != SCM_RIGHTS)
        return;
    size_t size = MIN(control->cmsg_len, message->msg_controllen);
    for (size_t at = CMSG_LEN(0); at + sizeof(int) <= size; at += sizeof(int)) {
        int descriptor;
        memcpy(&descriptor, (const char *)control + at, sizeof descriptor);
        note_accepted(descriptor, NULL);
    }
}

static void note_own_address(struct stream_socket *socket, const void *address, socklen_t size)
{
    socket->address_size = MIN(size, sizeof socket->address);
    memcpy(&socket->address, address, socket->address_size);
}

static void note_connect(struct stream_socket *socket, const struct call *call)
{
    if (socket->connection)
        return;
    socket->connection = ++connections;
    bool is_under_way = call->result == -EINPROGRESS || call->result == -EINTR;
    send_report((struct network_report){.kind = NETWORK_CONNECTING,
                                        .connection = socket->connection,
                                        .socket = expected_socket,
                                        .number = is_under_way ? 0 : (int32_t)-call->result},
                pointer_argument(call, 1),
                MIN((socklen_t)call->arguments[2], sizeof(struct sockaddr_storage)));
    expected_socket = 0;
}

// Bytes

static void note_bytes(const struct stream_socket *socket, uint32_t kind,
                       const struct iovec *pieces, size_t count, long result)
{
    if (result < 0 && result != -EAGAIN && result != -EINTR)
        report_plainly(socket, NETWORK_FAILED, -result);
    if (result < 0 || !count)
        return;
    if (kind == NETWORK_RECEIVED)
        last_read = socket->connection;
    if (kind == NETWORK_RECEIVED && !result && pieces->iov_len)
        report_plainly(socket, NETWORK_RECEIVED, 0);
    struct network_report report = {.kind = kind, .connection = socket->connection};
    if (kind == NETWORK_SENT)
        report.number = (int32_t)MIN(tape_last_event() - last_ended_event, INT32_MAX);
    for (size_t i = 0, left = (size_t)result; left && i < count; i++) {
        size_t size = MIN(pieces[i].iov_len, left);
        left -= size;
        for (size_t at = 0; at < size; at += LARGEST_PIECE)
            send_report(report, (const char *)pieces[i].iov_base + at,
                        MIN(size - at, LARGEST_PIECE));
    }
    // libuv takes this for the end, and does not read again.
    if (kind == NETWORK_RECEIVED && socket->has_hung_up && result &&
        (size_t)result < pieces->iov_len)
        report_plainly(socket, NETWORK_RECEIVED, 0);
}

static void note_pending_error(const struct stream_socket *socket, const struct call *call)
{
    const int *error = pointer_argument(call, 3);
    if (!call->result && (int)call->arguments[1] == SOL_SOCKET &&
        (int)call->arguments[2] == SO_ERROR && error && *error)
        report_plainly(socket, NETWORK_FAILED, *error);
}

static void note_use(const struct stream_socket *socket, const struct call *call)
{
    struct iovec only = {.iov_base = pointer_argument(call, 1),
                         .iov_len = (size_t)call->arguments[2]};
    const struct msghdr *message = pointer_argument(call, 1);
    switch (call->number) {
    case SYS_read:
    case SYS_recvfrom:
        if (call->number == SYS_read || !(call->arguments[3] & MSG_PEEK))
            note_bytes(socket, NETWORK_RECEIVED, &only, 1, call->result);
        break;
    case SYS_readv:
        note_bytes(socket, NETWORK_RECEIVED, pointer_argument(call, 1),
                   (unsigned)call->arguments[2], call->result);
        break;
    case SYS_recvmsg:
        if (!(call->arguments[2] & MSG_PEEK))
            note_bytes(socket, NETWORK_RECEIVED, message->msg_iov, message->msg_iovlen,
                       call->result);
        break;
    case SYS_write:
    case SYS_sendto:
        note_bytes(socket, NETWORK_SENT, &only, 1, call->result);
        break;
    case SYS_writev:
        note_bytes(socket, NETWORK_SENT, pointer_argument(call, 1), (unsigned)call->arguments[2],
                   call->result);
        break;
    case SYS_sendmsg:
        note_bytes(socket, NETWORK_SENT, message->msg_iov, message->msg_iovlen, call->result);
        break;
    case SYS_sendfile:
        if (call->result > 0)
            report_plainly(socket, NETWORK_SENT_FILE, call->result);
        break;
    case SYS_getsockopt:
        note_pending_error(socket, call);
        break;
    case SYS_shutdown:
        if ((int)call->arguments[1] != SHUT_RD)
            report_plainly(socket, NETWORK_SHUT_DOWN, 0);
        break;
    default:
        break;
    }
}

// libuv and the JDK both have the descriptor as an event's data.
static void note_hang_ups(const struct epoll_event *events, long count)
{
    for (long i = 0; i < count; i++) {
        struct stream_socket *socket = map_get(&sockets, key_of(events[i].data.fd));
        if (socket && socket->connection && (events[i].events & (EPOLLHUP | EPOLLERR)) == EPOLLHUP)
            socket->has_hung_up = true;
    }
}

static void note_call(const struct call *call)
{
    struct stream_socket *socket = map_get(&sockets, key_of(call->arguments[0]));
    bool has_worked = call->result >= 0;
    switch (call->number) {
    case SYS_socket:
        if (has_worked && (call->arguments[1] & ~(SOCK_NONBLOCK | SOCK_CLOEXEC)) == SOCK_STREAM)
            add(call->result);
        return;
    case SYS_accept:
    case SYS_accept4:
        if (has_worked)
            note_accepted(call->result, socket);
        return;
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
        note_hang_ups(pointer_argument(call, 1), call->result);
        return;
    case SYS_close:
        forget(call->arguments[0]);
        return;
    case SYS_dup2:
    case SYS_dup3:
        if (has_worked && call->result != call->arguments[0])
            note_replaced(call->result);
        return;
    case SYS_recvmsg:
        if (has_worked)
            note_passed_descriptors(pointer_argument(call, 1));
        break;
    default:
        break;
    }
    if (!socket || is_for_replacement(socket))
        return;
    if (call->number == SYS_connect)
        note_connect(socket, call);
    else if (call->number == SYS_bind && has_worked)
        note_own_address(socket, pointer_argument(call, 1), (socklen_t)call->arguments[2]);
    else if (call->number == SYS_getsockname && has_worked)
        note_own_address(socket, pointer_argument(call, 1),
                         *(const socklen_t *)pointer_argument(call, 2));
    else if (socket->connection)
        note_use(socket, call);
}

static void on_call(const struct call *call)
{
    if (call->result == -EFAULT)
        return;
    outside_enter();
    note_call(call);
    outside_leave();
}

void network_start(void)
{
    if (is_listing_exchanges())
        after_recorded_call = on_call;
}
