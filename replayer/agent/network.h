// In a replay that is TO_LIST_EXCHANGES, reports all that passes through the process's stream
// sockets. Each runtime adds what its own clients and servers do (replayer/network/format.h).
#pragma once

#include "replayer/agent/replaying.h"
#include "replayer/network/format.h"

static inline bool is_listing_exchanges(void)
{
    return image->purpose == TO_LIST_EXCHANGES;
}

void network_start(void);
void network_note_event(uint64_t sequence); // as it ends

// The calling thread's next connection belongs to this socket.
void network_expect_socket(uint32_t socket);

// Gives the connection from which the calling thread last read, or 0.
uint32_t network_last_read(void);

uint32_t network_new_call(void);

// These fill in the report's event and thread. A text may be NULL.
void network_report_call(struct network_report report, const char *const texts[NETWORK_CALL_TEXTS]);
void network_report_caller(uint32_t call, struct network_caller caller,
                           const char *const texts[NETWORK_CALL_TEXTS]);
