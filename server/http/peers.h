// Finds the user at the other end of a TCP connection within this machine. TCP carries no
// credentials, so the kernel is asked who made the socket that has the peer's address.
#pragma once

#include <stdbool.h>
#include <sys/socket.h>
#include <sys/types.h>

enum peer_state {
    PEER_KNOWN,
    PEER_GONE,    // it has closed its socket, which then has no owner
    PEER_UNKNOWN, // the kernel does not say, or the socket is in another network namespace
};

enum peer_state peer_find_user(int connection, uid_t *user);

// The same from /proc alone. It is slow, and is for where netlink's sock_diag is not available.
enum peer_state peer_find_user_in_proc(int connection, uid_t *user);

bool address_is_loopback(const struct sockaddr_storage *address);
