// Whole messages and descriptors over Unix stream sockets. It needs only libc.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { MAX_PASSED_DESCRIPTORS = 2 };

bool send_all(int socket, const void *data, size_t size);
bool send_with_descriptors(int socket, const void *data, size_t size, const int *descriptors,
                           size_t count);

// Fails unless exactly `size` bytes and `count` descriptors arrive.
bool receive_with_descriptors(int socket, void *data, size_t size, int *descriptors, size_t count);

// Anyone on the machine can reach an abstract socket. `pid` may be NULL.
bool peer_is_own_user(int socket, int *pid);
