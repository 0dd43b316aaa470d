#include "recorder/descriptors.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

union control {
    struct cmsghdr header;
    char room[CMSG_SPACE(MAX_PASSED_DESCRIPTORS * sizeof(int))];
};

bool send_all(int socket, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t sent =
            TEMP_FAILURE_RETRY(send(socket, (const char *)data + done, size - done, MSG_NOSIGNAL));
        if (sent < 0)
            return false;
        done += (size_t)sent;
    }
    return true;
}

bool send_with_descriptors(int socket, const void *data, size_t size, const int *descriptors,
                           size_t count)
{
    union control control = {.header = {.cmsg_len = CMSG_LEN(count * sizeof(int)),
                                        .cmsg_level = SOL_SOCKET,
                                        .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), descriptors, count * sizeof(int));
    struct msghdr message = {
        .msg_iov = &(struct iovec){(void *)data, size},
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = CMSG_SPACE(count * sizeof(int)),
    };
    ssize_t sent = TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL));
    return sent >= 0 && send_all(socket, (const char *)data + sent, size - (size_t)sent);
}

bool receive_with_descriptors(int socket, void *data, size_t size, int *descriptors, size_t count)
{
    union control control = {0};
    struct msghdr message = {
        .msg_iov = &(struct iovec){data, size},
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = sizeof control,
    };
    ssize_t done = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
    if (done <= 0 || control.header.cmsg_len != CMSG_LEN(count * sizeof(int)))
        return false;
    memcpy(descriptors, CMSG_DATA(&control.header), count * sizeof(int));
    while ((size_t)done < size) {
        ssize_t more = TEMP_FAILURE_RETRY(read(socket, (char *)data + done, size - (size_t)done));
        if (more <= 0)
            return false;
        done += more;
    }
    return true;
}

bool peer_is_own_user(int socket, int *pid)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
        return false;
    if (pid)
        *pid = peer.pid;
    return peer.uid == geteuid();
}
