// Lists the HTTP exchanges of a run, in which its processes were clients or servers. The tape has
// only hashes of what was written, so this replays each process that made a connection, once.
//
// Every text comes from the recording, and may hold any bytes but NUL.
#pragma once

#include "replayer/queries/scope.h"
#include "replayer/timeline/point.h"

enum {
    NETWORK_MOST_EXCHANGES = 100000,
    NETWORK_LARGEST_HEAD = 1 << 20,  // of the headers of one message
    NETWORK_LARGEST_BODY = 16 << 20, // that is kept of one message
    NETWORK_ALL_BODIES = 512 << 20,  // that is kept of all messages
};

struct http_header {
    char *name, *value;
};

typedef ARRAY(struct http_header) http_header_list;

// An event, and its time in milliseconds since the run began. The event is 0 if it never came.
struct http_moment {
    uint64_t event;
    double ms;
};

struct http_message {
    struct http_moment began, head_ended, ended;
    http_header_list headers, trailers; // in their order; HTTP/2's pseudo-headers are among them
    size_t head_size;                   // on the wire, or 0 for HTTP/2

    struct buffer body; // without chunks, and without its Content-Encoding if `is_decoded`
    uint64_t sent_size; // of the whole body, with its Content-Encoding
    bool is_decoded;
    bool is_cut; // `body` holds only the start, because of a limit
};

// The user's call that made a request, or the start of the user's function that took it.
struct http_call {
    struct point point;   // if no such call was found, this is at the exchange's first event
    char *function, *url; // both are NULL then
    int line, column;     // from 1, in the original source if there is a source map; or 0
    bool is_guess;
};

struct http_exchange {
    int number;  // from 1, in the order in which they began
    int ordinal; // the same among those of its process, whatever the scope
    bool is_server;
    int process, thread;
    int connection; // from 1, within its process
    bool reuses_connection;
    char *address; // the server's, such as "127.0.0.1:80", "[::1]:80" or a socket's path; or NULL

    char *method, *url;          // either is "" if the request was never sent, and is not known
    char *version;               // "HTTP/1.0", "HTTP/1.1" or "HTTP/2"; or "" likewise
    int status;                  // or 0 if no response came
    char *status_text;           // may be ""
    ARRAY(int) interim_statuses; // such as 100, which came before `status`
    struct http_message request, response;

    // It begins no later than its request, and ends with its response or its failure. One that was
    // still open at the end of the run has not ended.
    struct http_moment began, ended;

    // This says why it has no whole response, as in "the connection was refused"; or it is NULL.
    char *failure;
    const char *error_code; // such as "ECONNREFUSED", or NULL

    struct http_call call;
    uint64_t attempt; // at a test, that the call is known to work for; or 0
};

struct http_exchanges {
    ARRAY(struct http_exchange) list;
    text_list notes; // sentences that say what the list lacks, such as that it was cut
    double epoch_ms; // the date at which a moment's `ms` is 0
};

// Needs the scope's reader, process, thread and `recorded`. The work is cut short while the
// descriptor `interrupt` is readable, which may be -1. `exchanges` starts zeroed, and is to be
// freed even after a failure.
bool http_exchanges_list(const struct query_scope *scope, int interrupt,
                         struct http_exchanges *exchanges, struct error *error);
void http_exchanges_free(struct http_exchanges *exchanges);

// Gives the value of the first header of that name, in any case; or NULL.
const char *http_message_header(const struct http_message *message, const char *name);

// Says whether the body is UTF-8 without a NUL. A cut may have split its last character, so
// `*size` gets the length without that.
bool http_message_is_text(const struct http_message *message, size_t *size);
