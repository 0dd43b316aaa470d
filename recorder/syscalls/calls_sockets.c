// The rows for calls on sockets.
#include "recorder/syscalls/calls.h"

#include <limits.h>
#include <sys/socket.h>

typedef int descriptor_pair[2];

// The address is recorded only to be shown. A replay does not compare it, since its padding may
// hold anything.
static void note_address(const struct call *call)
{
    size_t size = (socklen_t)call->arguments[2];
    size = size <= sizeof(struct sockaddr_storage) && call->arguments[1] ? size : 0;
    tape_view(pointer_argument(call, 1), &size);
}

static void transfer_sendmsg(const struct call *call)
{
    const struct msghdr *message = pointer_argument(call, 1);
    transfer_sent(message->msg_iov, message->msg_iovlen, call->result);
}

static void transfer_sendmmsg(const struct call *call)
{
    struct mmsghdr *messages = pointer_argument(call, 1);
    for (long i = 0; i < call->result && i < (unsigned)call->arguments[2]; i++) {
        const struct msghdr *message = &messages[i].msg_hdr;
        messages[i].msg_len = (unsigned)tape_integer(messages[i].msg_len);
        transfer_sent(message->msg_iov, message->msg_iovlen, messages[i].msg_len);
    }
}

// While recording the kernel has already changed the lengths in `message`; in a replay they still
// say how much room there is. So the count of bytes is recorded apart from the length.
static void transfer_received(struct msghdr *message, socklen_t name_room, long size)
{
    transfer_filled(message->msg_iov, message->msg_iovlen, size);
    message->msg_flags = (int)tape_integer(message->msg_flags);
    message->msg_namelen = (socklen_t)tape_integer(message->msg_namelen);
    if (message->msg_name)
        tape_bytes(message->msg_name,
                   message->msg_namelen < name_room ? message->msg_namelen : name_room);
    message->msg_controllen = tape_size(message->msg_controllen, message->msg_controllen);
    if (message->msg_control)
        tape_bytes(message->msg_control, message->msg_controllen);
}

// recvmsg is recvmmsg with one message, whose size is the result.
static long receive_messages(struct call *call)
{
    bool many = call->number == SYS_recvmmsg;
    struct mmsghdr *messages = pointer_argument(call, 1);
    size_t count = many ? (unsigned)call->arguments[2] : 1;
    if (count > IOV_MAX)
        count = IOV_MAX;
    socklen_t name_rooms[count + 1];
    for (size_t i = 0; i < count; i++)
        name_rooms[i] = messages[i].msg_hdr.msg_namelen;

    if (!replaying) {
        tape_yield();
        call->result = call_kernel(call);
    }
    tape_begin(EVENT_SYSTEM_CALL + call->number);
    long result = tape_integer(call->result);
    tape_expect_integer("the socket", (int)call->arguments[0]);
    for (size_t i = 0; result >= 0 && i < count && (!many || i < (size_t)result); i++) {
        if (many)
            messages[i].msg_len = (unsigned)tape_integer(messages[i].msg_len);
        transfer_received(&messages[i].msg_hdr, name_rooms[i], many ? messages[i].msg_len : result);
    }
    if (many && result > 0 && call->arguments[4] && has_native_rules()) // the time that is left
        tape_bytes(pointer_argument(call, 4), sizeof(struct timespec));
    call->result = result;
    if (after_recorded_call)
        after_recorded_call(call);
    tape_end();
    return result;
}

static const struct call_row rows[] = {
    RECORDED(socket, INT, INT, INT),
    RECORDED(socketpair, INT, INT, INT, OUT(descriptor_pair)),
    RECORDED_WITH(note_address, bind, INT, ANY, INT),
    RECORDED(listen, INT, INT),
    RECORDED_WITH(note_address, connect, INT, ANY, INT),
    RECORDED(accept, INT, OUT_SIZED(2)),
    RECORDED(accept4, INT, OUT_SIZED(2), ANY, INT),
    RECORDED(shutdown, INT, INT),
    RECORDED(getsockname, INT, OUT_SIZED(2)),
    RECORDED(getpeername, INT, OUT_SIZED(2)),
    RECORDED(getsockopt, INT, INT, INT, OUT_SIZED(4)),
    RECORDED(setsockopt, INT, INT, INT),
    RECORDED(sendto, INT, SENT(2), ANY, INT),
    RECORDED_WITH(note_descriptor_read, recvfrom, INT, FILLED(2, char), LONG, INT, OUT_SIZED(5)),
    RECORDED_WITH(transfer_sendmsg, sendmsg, INT, ANY, INT),
    RECORDED_WITH(transfer_sendmmsg, sendmmsg, INT, ANY, INT),
    SPECIAL(receive_messages, recvmsg, ANY),
    SPECIAL(receive_messages, recvmmsg, ANY),
};
CALL_TABLE(socket_calls, rows);
