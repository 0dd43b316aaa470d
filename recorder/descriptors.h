// Sends and receives whole messages, with file descriptors, over Unix stream sockets. The agents
// use it too, so it needs only libc.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { MAX_PASSED_DESCRIPTORS = 2 };

bool send_all(int socket, const void *data, size_t size);
bool send_with_descriptors(int socket, const void *data, size_t size, const int *descriptors,
                           size_t count);

// Fails unless exactly `size` bytes and `count` descriptors arrive.
bool receive_with_descriptors(int socket, void *data, size_t size, int *descriptors, size_t count);

// Checks the peer's user, since anyone on the machine can reach an abstract socket. `pid` may be
// NULL.
bool peer_is_own_user(int socket, int *pid);
