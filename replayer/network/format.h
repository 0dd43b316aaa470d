// What a replay tells reprise about its connections, and about the calls that used them. Each
// RESPONSE_NETWORK has a `struct network_report`, and then the bytes or the texts of its kind.
//
// The bytes on a connection say which exchanges there were. A *call* is what the runtime's own
// client or server knows of a request, and is paired with an exchange afterwards.
#pragma once

#include <stdint.h>

enum network_report_kind {
    // These are about `connection`. A `number` is an errno, unless the comment says otherwise.
    NETWORK_CONNECTING, // with the address; `socket`, `number`
    NETWORK_ACCEPTED,   // with the address of its listener, if that is known
    NETWORK_RECEIVED,   // with the bytes; none mean that the peer will send no more
    NETWORK_SENT,       // with the bytes; the call began `number` events before its own
    NETWORK_SENT_FILE,  // `number` bytes went from a file, without passing through the process
    NETWORK_FAILED,     // `number`
    NETWORK_SHUT_DOWN,  // this process will send no more
    NETWORK_CLOSED,

    // These are about `call`.
    NETWORK_MAKES,      // with the method, the URL's origin and the target; each may be empty
    NETWORK_TAKES,      // with the same; `connection`, and HTTP/2's stream in `number`
    NETWORK_USES,       // `socket`
    NETWORK_CALL_ERROR, // with the error's code and its message
    NETWORK_CALLER,     // with a `struct network_caller`, the function, its file, and its map's URL
    NETWORK_REPORT_KINDS
};

enum { NETWORK_CALL_TEXTS = 3 };

// Connections, calls and sockets are each numbered from 1 in their process. A *socket* is the
// runtime's object, which may try several connections.
struct network_report {
    uint64_t event; // the thread's last
    uint32_t kind;
    int32_t thread, number;
    uint32_t connection, call, socket;
};

// A call may have several of these, and the first that is in the user's code counts.
struct network_caller {
    uint64_t event, parts[3]; // of its point
    int32_t thread, part_count;
    int32_t line, column; // from 1, or 0
    uint64_t is_guess;
};
