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

// Does the same from /proc. This is slow, and is the fallback where netlink has no sock_diag.
enum peer_state peer_find_user_in_proc(int connection, uid_t *user);

bool address_is_loopback(const struct sockaddr_storage *address);
